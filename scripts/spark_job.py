#!/usr/bin/env python3
"""Converts a list of traces on Apache Spark, and writes what `tracemill batch --merge` would.

Start it with spark-submit. Every executor must see the traces under the listed paths. Each partition of the list
becomes a batch's folder of its own, and the driver has tracemill gather these folders and merge the result.
"""
import argparse
import importlib
import itertools
import os
import shutil
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

FILES_IN_PARTITION = 1000

File = tuple[str, bool]  # a path, and whether it exists
Converted = tuple[str, dict[str, bytes]]  # the messages of a partition, and the files that it sends to the driver


class JobError(Exception):
    """A failure that is not that of one trace. Spark retries the task that raises it."""


def resolve(path: str) -> File:
    """The path as `batch` spells it, where a link to a file keeps its name, and whether it exists."""
    if os.path.isdir(path):
        raise JobError(f"{path} is a folder; list its files, as `find -type f` does")
    folder, name = os.path.split(path)
    return os.path.join(os.path.realpath(folder), name), os.path.exists(path)


def common_folder(files: list[File]) -> str:
    """Ends with a slash."""
    prefix = os.path.commonprefix([path for path, exists in files if exists])
    return prefix[:prefix.rfind("/") + 1] or "/"


def recording_of(file: File) -> str:
    """X.etl and X.kernel.etl are one trace, which two partitions would each count."""
    folder, name = os.path.split(file[0])
    return os.path.join(folder, name.partition(".")[0]) if name.lower().endswith(".etl") else file[0]


def divide(files: list[File], count: int) -> list[list[File]]:
    """Deals the files out in turn, since neighbours tend to be of like size."""
    partitions: list[list[File]] = [[] for _ in range(count)]
    for number, (_, group) in enumerate(itertools.groupby(sorted(files, key=recording_of), recording_of)):
        partitions[number % count] += group
    return [partition for partition in partitions if partition]


def write_list(path: Path, names: list[str]) -> Path:
    path.write_bytes(b"".join(os.fsencode(name) + b"\0" for name in names))
    return path


def profile_options(args: argparse.Namespace) -> list[str]:
    return ["-p", args.profile] if args.profile else []


def convert(args: argparse.Namespace, root: str, files: list[File], folder: Path, formats: list[str]) -> str:
    """Gives the messages. Status 1 also stands for a bad trace, but only a run that ended prints its counts."""
    binary = importlib.import_module("pyspark").SparkFiles.get(args.binary.name)
    options = ["--json", "-j", str(args.jobs), "-f", ",".join(formats), *profile_options(args), f"--name-root={root}"]
    options += [f"--label={label}" for label in args.label]
    if args.label_from:
        options += [f"--label-from={args.label_from}", f"--label-root={args.label_root or root}"]
    with tempfile.TemporaryDirectory(prefix="tracemill-") as scratch:
        listing = write_list(Path(scratch, "files"), [path for path, _ in files])
        done = subprocess.run([binary, "batch", "--files-from", listing, "-o", folder, *options],
                              stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
    if done.returncode not in (0, 1) or not done.stdout:
        raise JobError(f"tracemill batch gave status {done.returncode}: {done.stderr[-2000:]}")
    return done.stderr


def convert_in_shared_folder(args: argparse.Namespace, root: str, partition: tuple[Path, list[File]]) -> Converted:
    """A second attempt resumes the first."""
    folder, files = partition
    return convert(args, root, files, folder, args.format), {}


def convert_for_driver(args: argparse.Namespace, root: str, partition: tuple[Path, list[File]]) -> Converted:
    """The results travel through Spark, so only the small formats are written."""
    _, files = partition
    with tempfile.TemporaryDirectory(prefix="tracemill-") as scratch:
        folder = Path(scratch, "out")
        messages = convert(args, root, files, folder, ["pprof"])
        paths = filter(Path.is_file, folder.rglob("*"))
        return messages, {str(path.relative_to(folder)): path.read_bytes() for path in paths}


def convert_all(pyspark: Any, spark: Any, args: argparse.Namespace, paths: list[str], staging: Path) -> list[Path]:
    """Gives the folder of each partition, in `staging`."""
    spark.addFile(str(args.binary))
    files = sorted(set(spark.parallelize(paths).map(resolve).collect()))
    partitions = divide(files, args.partitions or max(4 * spark.defaultParallelism, len(files) // FILES_IN_PARTITION))
    folders = [staging / str(number) for number in range(len(partitions))]
    task = partial(convert_in_shared_folder if args.keep else convert_for_driver, args, common_folder(files))
    converted = spark.parallelize(list(zip(folders, partitions)), len(partitions)).map(task)
    # All tasks run at once, and the driver then fetches one partition at a time.
    converted.persist(pyspark.StorageLevel.DISK_ONLY).count()
    for folder, (messages, contents) in zip(folders, converted.toLocalIterator()):
        sys.stderr.write(messages)
        for name, data in contents.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(data)
    return folders


def run_on_driver(args: argparse.Namespace, *words: str | Path) -> None:
    status = subprocess.run([args.binary, *words], stdin=subprocess.DEVNULL).returncode
    if status:
        raise JobError(f"tracemill {words[0]} gave status {status}")


def run(pyspark: Any, spark: Any, args: argparse.Namespace, paths: list[str]) -> None:
    results = args.keep or args.output
    results.mkdir(parents=True, exist_ok=True)
    # Executors may run as other users, who must be able to write here as they can in --keep.
    with tempfile.TemporaryDirectory(prefix=".spark-", dir=results) as staging:
        shutil.copymode(results, staging)
        folders = convert_all(pyspark, spark, args, paths, Path(staging))
        listing = write_list(Path(staging, "folders"), list(map(str, folders)))
        run_on_driver(args, "gather", "--files-from", listing, "-o", results)
    run_on_driver(args, "batch", "-o", results, "--merge", "-f", ",".join(args.format), *profile_options(args))
    if not results.samefile(args.output):
        for path in (results / "manifest.jsonl", *results.glob("merged.*")):
            shutil.copy(path, args.output)


def check_room_for_copies(output: Path, keep: Path) -> None:
    """The copy of the manifest may replace only an earlier copy, which has merged files and no results beside it."""
    if output.resolve() == keep.resolve() or not (output / "manifest.jsonl").exists():
        return
    if (output / ".parts").exists() or not (output / "merged.gc.csv").exists():
        raise JobError(f"{output} has a manifest.jsonl of its own, which the copy from --keep would replace; "
                       "choose another folder with -o")


def absolute(path: str) -> Path:
    return Path(path).absolute()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=absolute, required=True, help="the tracemill to ship to the executors")
    parser.add_argument("--files-from", type=Path, required=True, metavar="FILE", help="a path on each line")
    parser.add_argument("-o", "--output", type=absolute, required=True, metavar="DIR", help="a folder of the driver")
    parser.add_argument("--keep", type=absolute, metavar="DIR", help="a shared folder for the outputs of each trace")
    parser.add_argument("-f", "--format", type=lambda text: text.lower().split(","), default=[], metavar="LIST",
                        help="as for batch; pprof is always among them")
    parser.add_argument("-p", "--profile", metavar="LIST", help="as for batch")
    parser.add_argument("--label", action="append", default=[], metavar="KEY=VALUE", help="as for batch")
    parser.add_argument("--label-from", metavar="TEMPLATE", help="as for batch")
    parser.add_argument("--label-root", type=absolute, metavar="DIR", help="as for batch")
    parser.add_argument("--partitions", type=int, default=0, metavar="N",
                        help=f"default: one for {FILES_IN_PARTITION} files, and at least four for each core")
    args = parser.parse_args()
    if args.partitions < 0:
        parser.error("--partitions cannot be negative")
    if "pprof" not in args.format:
        args.format.append("pprof")
    try:
        paths = [os.path.join(os.getcwd(), os.fsdecode(line))
                 for line in args.files_from.read_bytes().splitlines() if line]
        if not paths:
            raise JobError(f"{args.files_from} lists no files")
        if not os.access(args.binary, os.X_OK):
            raise JobError(f"{args.binary} is not a program")
        if args.keep:
            check_room_for_copies(args.output, args.keep)
        args.output.mkdir(parents=True, exist_ok=True)
        pyspark = importlib.import_module("pyspark")
        with pyspark.SparkContext(appName="tracemill") as spark:
            args.jobs = int(spark.getConf().get("spark.task.cpus", "1"))
            run(pyspark, spark, args, paths)
    except (JobError, OSError, ImportError) as error:
        print(f"spark_job: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
