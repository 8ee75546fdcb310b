"""Time the main job, from a file to everyone's lists, on a real shop and on invented ones."""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from scripts.benchmarks import public_data
from scripts.benchmarks.measuring import measure

SHOPS = {
    "810,000 edges": [],
    "8.1 million edges": ["--scale", "10"],
    "8.1 million, with hubs": ["--scale", "10", "--hubs"],
    "30 million dated lines": ["--dated", "30000000"],
}


def main_job(source: Path, work: Path, rounds: int = 1) -> str:
    runs = []
    for _ in range(rounds):
        (lists := work / "lists.csv").unlink(missing_ok=True)
        runs.append(measure("recommend", source, "--all", "-o", lists))
    return "{:.3g} s, {:.2f} GB".format(*sorted(runs)[rounds // 2])


def invented_shop(work: Path, *options: str) -> Path:
    path, generator = work / "shop.csv", Path(__file__).with_name("make_large_shop.py")
    subprocess.run([sys.executable, generator, path, *options], check=True)
    return path


def main() -> None:
    asked = public_data.parser(__doc__, "online-retail", "growth").parse_args()
    retail = asked.data.resolve() / "online-retail/online_retail.csv.gz"
    with TemporaryDirectory() as folder:
        work, rows = Path(folder), []
        main_job(retail, work)  # No timed run compiles.
        if "online-retail" in asked.sets:
            rows.append(["Online Retail", main_job(retail, work, rounds=5)])
        if "growth" in asked.sets:
            for name, options in SHOPS.items():
                rows.append([name, main_job(invented_shop(work, *options), work)])
        public_data.print_table("File to lists", ["Time and peak memory"], rows)


if __name__ == "__main__":
    main()
