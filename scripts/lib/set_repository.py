"""set_repository.py GALAXY_YML METADATA_JSON: write KUBEJOIN_REPOSITORY into the packages' metadata."""

import json
import os
import re
import sys
from pathlib import Path

import yaml

# No `@` before the path: a user name or token in the address would be published with it.
WEB_ADDRESS = re.compile(r"https?://[^/@\s]+(/\S*)?")


def main(galaxy_yml: Path, metadata_json: Path) -> None:
    address = os.environ["KUBEJOIN_REPOSITORY"]
    if not (WEB_ADDRESS.fullmatch(address) and address.isprintable()):
        sys.exit(
            "package: KUBEJOIN_REPOSITORY must be the address of the repository's web page. "
            "It starts with https:// or http://, and has no user name, password or space."
        )
    collection = yaml.safe_load(galaxy_yml.read_bytes()) | {"repository": address}
    galaxy_yml.write_text(yaml.safe_dump(collection, sort_keys=False))
    module = json.loads(metadata_json.read_bytes()) | {"source": address, "project_page": address}
    metadata_json.write_text(json.dumps(module, indent=2) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
