import re
import subprocess
import sys
import sysconfig
from pathlib import Path

from tests.apps.site.visitor import Visitor
from tests.servers.tieout import MANAGE, Tieout
from tests.shared import program

CHECKOUT = MANAGE.parent


def install_wheel(folder):
    """Build the wheel, install it in a new environment, and return that environment's programs."""
    uv = program(str(CHECKOUT / ".tools/bin/uv"), "uv")
    environment = folder / "environment"
    subprocess.run(
        [uv, "build", "-q", "--wheel", "--python", sys.executable, "-o", folder, CHECKOUT], check=True
    )
    subprocess.run([uv, "venv", "-q", "--python", sys.executable, environment], check=True, cwd=folder)
    wheel = next(folder.glob("*.whl"))
    subprocess.run(
        [uv, "pip", "install", "-q", "--no-deps", "-p", environment, wheel], check=True, cwd=folder
    )
    # Borrow the dependencies. Python does not follow the .pth files among them, so the checkout stays unseen.
    packages = Path(sysconfig.get_path("purelib", vars={"base": environment}))
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    return environment / "bin"


def test_the_wheel_serves_pages_and_static_files_away_from_the_checkout(tmp_path):
    with Tieout(tmp_path, install_wheel(tmp_path)) as tieout:
        paths = tieout.start("-c", "import sys; print(sys.path)", program="python").finish().stdout
        assert repr(str(CHECKOUT)) not in paths

        server = tieout.serve()
        with Visitor(server.url) as visitor:
            page = visitor.claim(server.welcome_url).text
            files = set(re.findall(r'"(/static/[^"]+)"', page))
            assert any(file.endswith(".css") for file in files)
            assert {file: visitor.get(file).status_code for file in files} == dict.fromkeys(files, 200)
            assert visitor.get("/blueprints/mrr_bridge/").status_code == 200
        server.stop()
