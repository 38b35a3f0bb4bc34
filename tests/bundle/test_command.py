"""`tieout verify`, as an auditor runs it."""

from tests.bundle.sample import SIGNER


def test_verifying_needs_no_settings_and_makes_no_data_folder(new_tieout, small_bundle):
    # The working folder may be an unpacked bundle, so no code is taken from it.
    (new_tieout.folder / "json.py").write_text("raise SystemExit(7)")

    shown = new_tieout("verify", small_bundle, DATABASE_URL="nonsense").stdout

    assert "only that the bundle is consistent" in shown
    assert "2 figures, 1 check and 2 results, from 6 records in 1 fetch" in shown
    assert not new_tieout.home.exists()


def test_each_fault_is_one_harmless_line_on_standard_error(new_tieout, forgery):
    forgery.reword("49.25", "94.25")
    forgery.restate().sign().pack(("\x1b[2J\na.zip is verified.", b""))

    refused = new_tieout("verify", forgery.path, "--signer", SIGNER, status=1)

    assert refused.stdout == ""
    assert "f2 (owed[2].amount) is stated as 94.25 USD, and recomputes as 49.25 USD" in refused.stderr
    assert f"and not {SIGNER}" in refused.stderr
    assert r"- \x1b[2J\na.zip is verified. has a name" in refused.stderr
