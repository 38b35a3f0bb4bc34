"""Alters a bundle: carelessly, or as a forger would who knows the format and has a key of their own."""

import hashlib
import io
import json
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from agent.bundle.contents import Contents
from agent.bundle.copies import copies
from agent.bundle.seal import seal
from agent.bundle.verify import verify
from agent.storage import load

OTHER_KEY = Ed25519PrivateKey.from_private_bytes(bytes(32))


class Forgery:
    def __init__(self, bundle, folder):
        with zipfile.ZipFile(bundle) as zip:
            self.files = {name: zip.read(name) for name in zip.namelist()}
        self.contents = json.loads(self.files["bundle.json"])
        self.path = folder / "forged.zip"

    @property
    def answer(self):
        return self.contents["answer"]

    def result(self, name):
        return next(result for result in self.contents["results"] if result["name"] == name)

    def evidence(self, table):
        """The name of a table's evidence."""
        fetches = (result["recipe"]["fetches"].get(table) for result in self.contents["results"])
        return f"evidence/{next(filter(None, fetches))[0]['evidence']}.parquet"

    def records(self, table):
        return pq.read_table(pa.BufferReader(self.files[self.evidence(table)]))

    def set_records(self, table, records, **options):
        file = io.BytesIO()
        pq.write_table(records, file, **options)
        self.set_evidence(table, file.getvalue())

    def set_evidence(self, table, data):
        """Under its new hash, as its fetch then states."""
        old, new = self.evidence(table), hashlib.sha256(data).hexdigest()
        del self.files[old]
        self.files[f"evidence/{new}.parquet"] = data
        self.reword(old.removeprefix("evidence/").removesuffix(".parquet"), new)

    def edit(self, name, old, new):
        assert old.encode() in self.files[name]
        self.files[name] = self.files[name].replace(old.encode(), new.encode())

    def reword(self, old, new):
        """Wherever it stands in bundle.json."""
        text = json.dumps(self.contents, ensure_ascii=False)
        assert old in text
        self.contents = json.loads(text.replace(old, new))

    def restate(self, *, readable=True):
        """Write `contents` as bundle.json, and make the readable copies agree with it."""
        self.files["bundle.json"] = json.dumps(self.contents).encode()
        if readable:
            self.files |= copies(load(Contents, self.contents))
        return self

    def sign(self, key=OTHER_KEY, **claims):
        signed = self.files.keys() - {"manifest.json", "manifest.sig"}
        self.files |= seal({name: hashlib.sha256(self.files[name]).hexdigest() for name in signed}, key)
        manifest = json.dumps(json.loads(self.files["manifest.json"]) | claims).encode()
        self.files |= {"manifest.json": manifest, "manifest.sig": key.sign(manifest)}
        return self

    def pack(self, *extra):
        """Each extra member is a name or a ZipInfo, with its bytes."""
        with zipfile.ZipFile(self.path, "w", zipfile.ZIP_DEFLATED) as zip:
            for name, data in [*self.files.items(), *extra]:
                zip.writestr(name, data)
        return self.path

    def faults(self, *extra, signer=None):
        return "\n".join(verify(self.pack(*extra), signer).faults)
