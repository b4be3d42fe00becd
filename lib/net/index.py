"""Reaches the package index through pip, so that the user's mirror, proxy and credentials apply.

index.py settings alone|beside          pip's index settings, as uv's environment variables; "beside" if uv
                                        has indexes of its own, which pip's no-index then leaves in use
index.py versions NAME FILE             the releases that are not yanked; FILE is "sdist" or "any"
index.py fetch NAME VERSION FILE DEST   downloads a file of that release; FILE is a name or "sdist",
                                        for which VERSION may be "newest"

`pip download` is no use here. It runs an sdist's setup.py before anything has checked or patched it, and it can't be
asked for a wheel by its name: of two that differ in their build tag, it takes the later.
"""

from __future__ import annotations

import contextlib
import os
import re
import ssl
import sys
from collections.abc import Iterable
from itertools import chain
from optparse import Values
from pathlib import Path
from typing import Any

from pip._internal.commands import create_command
from pip._internal.index.collector import LinkCollector, parse_links
from pip._internal.models.link import Link
from pip._internal.network.download import Downloader
from pip._vendor.packaging.utils import canonicalize_name, parse_sdist_filename, parse_wheel_filename
from pip._vendor.packaging.version import Version

NOT_FOUND = 3


def as_url(location: str) -> str:
    """uv runs in another folder, and splits its lists at commas and spaces."""
    if re.match(r"\w+://|file:", location):
        return location.replace(",", "%2C").replace(" ", "%20")
    return Path(location).expanduser().absolute().as_uri()


def existing(locations: list[str]) -> list[str]:
    """pip passes over a missing folder, where uv stops."""
    return [url for url in map(as_url, locations) if not url.startswith("file:") or Path(Link(url).file_path).exists()]


def print_list(variable: str, separator: str, values: list[str]) -> None:
    if values:
        print(f"{variable}=" + separator.join(filter(None, [os.environ.get(variable), *values])))


def print_choices(options: Values) -> None:
    """Prints which of a package's files count. The user's own variable for uv goes first."""
    choices = {
        "UV_PRERELEASE": (options.pre or ":all:" in options.release_control.all_releases) and "allow",
        "UV_EXCLUDE_NEWER": options.uploaded_prior_to and options.uploaded_prior_to.isoformat(),
        "UV_KEYRING_PROVIDER": options.keyring_provider == "subprocess" and "subprocess",
        "CUWHEEL_ONLY_BINARY": ",".join(sorted(options.format_control.only_binary)),
    }
    for variable, value in choices.items():
        if value and variable not in os.environ:
            print(f"{variable}={value}")


def print_settings(options: Values, default_index: str, is_alone: bool) -> None:
    if options.index_url != default_index:
        print(f"UV_DEFAULT_INDEX={as_url(options.index_url.strip())}")
    print_list("UV_EXTRA_INDEX_URL", " ", existing(options.extra_index_urls))
    print_list("UV_FIND_LINKS", ",", existing(options.find_links))
    if options.no_index and is_alone:
        print("CUWHEEL_NO_INDEX=1")
    print_choices(options)
    print_list("UV_INSECURE_HOST", " ", options.trusted_hosts)
    if options.proxy:
        proxy = options.proxy if "://" in options.proxy else f"http://{options.proxy}"
        print(*(f"{name}={proxy}" for name in ["http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"]), sep="\n")
    if options.client_cert:
        print(f"SSL_CLIENT_CERT={os.path.abspath(options.client_cert)}")
    if cert := options.cert or os.environ.get("REQUESTS_CA_BUNDLE") or os.environ.get("CURL_CA_BUNDLE"):
        print(f"SSL_CERT_{'DIR' if os.path.isdir(cert) else 'FILE'}={os.path.abspath(cert)}")
    elif ssl.get_default_verify_paths().cafile:
        print("UV_SYSTEM_CERTS=1")


def all_links(collector: Any, name: str) -> Iterable[Link]:
    """Reads the pages themselves, since a wheel for another platform is no candidate to pip."""

    def links_on(page: Link) -> Iterable[Link]:
        content = collector.fetch_response(page, package_name=name)
        return parse_links(content) if content else []

    sources = filter(None, chain(*collector.collect_sources(name, links_on)))
    return (link for each in sources for link in chain(each.page_candidates(), each.file_links()))


def find_sdist(finder: Any, name: str, version: str) -> Link | None:
    sdists = [candidate for candidate in finder.find_all_candidates(name) if not candidate.link.is_wheel]
    if version != "newest":
        return next((each.link for each in sdists if each.version == Version(version)), None)
    sdists.sort(key=lambda each: (not each.link.is_yanked, not each.version.is_prerelease, each.version))
    return sdists[-1].link if sdists else None


def print_versions(command: Any, options: Values, name: str, wanted: str) -> int:
    with command.main_context():
        links = list(all_links(LinkCollector.create(command.get_default_session(options), options), name))
    is_known = False
    for link in links:
        with contextlib.suppress(ValueError):
            project, version = (parse_wheel_filename if link.is_wheel else parse_sdist_filename)(link.filename)[:2]
            is_known |= project == canonicalize_name(name)
            if project == canonicalize_name(name) and not link.is_yanked and (wanted == "any" or not link.is_wheel):
                print(version.public)
    if not is_known:
        print(f"the package index has no {name}, or is out of reach", file=sys.stderr)
    return 0 if is_known else NOT_FOUND


def fetch(command: Any, options: Values, name: str, version: str, wanted: str, folder: str) -> int:
    with command.main_context():
        session = command.get_default_session(options)
        if wanted == "sdist":
            finder = command._build_package_finder(options=options, session=session, ignore_requires_python=True)
            link = find_sdist(finder, name, version)
        else:
            links = all_links(LinkCollector.create(session, options), name)
            link = next((each for each in links if each.filename == wanted), None)
        if link is None:
            print(f"the package index offers no {wanted} of {name} {version}".removesuffix(" newest"), file=sys.stderr)
            return NOT_FOUND
        print(link.file_path if link.is_file else Downloader(session, "off")(link, folder)[0])
    return 0


def main(action: str, *arguments: str) -> int:
    command: Any = create_command("download")
    command.parser.name = "install"  # People have made this section of pip's configuration work.
    own_prefix = sys.prefix
    sys.prefix = os.environ.get("CUWHEEL_ACTIVE_ENVIRONMENT", own_prefix)  # pip reads the pip.conf in there.
    options, _ = command.parse_args(["--no-input", "--no-cache-dir"])
    sys.prefix = own_prefix
    if action == "fetch":
        return fetch(command, options, *arguments)
    if action == "versions":
        return print_versions(command, options, *arguments)
    print_settings(options, command.parser.get_option("--index-url").default, arguments == ("alone",))
    return 0


if __name__ == "__main__":
    sys.tracebacklimit = 0  # The cause must fit into cuwheel's error message.
    sys.exit(main(*sys.argv[1:]))
