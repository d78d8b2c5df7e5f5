"""The outputs of `decode` that need more than a row for each island."""

import json
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import Any

from cpgfind.cli import reports
from cpgfind.cli.job import Job
from cpgfind.core import intervals
from cpgfind.output.island_writer import GFF3_VERSION, gff3_directives
from cpgfind.pipeline.provenance import as_notes
from cpgfind.pipeline.statistics import IslandStatistics
from cpgfind.pipeline.summary import Summary


def publish(
    job: Job,
    calls: Iterable[IslandStatistics],
    record: dict[str, Any],
    summaries: Mapping[str, str],
    track_heading: bytes,
) -> None:
    """Write the islands and their summaries, in one pass.

    `record` is their provenance, and `summaries` gives the format of each path.
    """
    files = {path: job.open(path) for path in summaries}  # First, so a bad path wastes no work.
    summary = Summary()
    if summaries:
        calls = summary.counting(calls)
    if job.format == "bigbed":
        from cpgfind.output.bigbed_writer import write_bigbed

        write_bigbed(job.output, job.scratch(), *_rows_and_lengths(calls, "bed"))
    elif job.format == "gff3":
        job.write(_gff3(calls, as_notes(record), track_heading))
    else:
        job.write(chain([track_heading], reports.islands(calls, job.format)))

    figures = record | summary.figures() if summaries else record
    for path, kind in summaries.items():
        if kind == "html":
            from cpgfind.output.summary_page import summary_page

            text = summary_page(figures, summary)
        else:
            text = json.dumps(figures, indent=2, allow_nan=False) + "\n"
        files[path].write(text.encode(errors="replace"))


def _rows_and_lengths(
    calls: Iterable[IslandStatistics], format_name: str
) -> tuple[bytes, dict[str, int]]:
    """All the rows, and the length of each record that was searched for them."""
    lengths: dict[str, int] = {}

    def noting_lengths() -> Iterator[IslandStatistics]:
        for found in calls:
            batch = found.batch
            for start, end, record in batch.touching(intervals.numbered(batch.records)).tolist():
                if start < end:
                    lengths[batch.names[record]] = end - start
            yield found

    return b"".join(reports.islands(noting_lengths(), format_name)), lengths


def _gff3(
    calls: Iterable[IslandStatistics], notes: Mapping[str, str], track_heading: bytes
) -> Iterator[bytes]:
    """The rows wait for the last length, since tabix stumbles over a directive among them."""
    rows, lengths = _rows_and_lengths(calls, "gff3")
    yield GFF3_VERSION
    if track_heading:
        yield b"#" + track_heading  # GFF3 allows it only as a comment.
    yield from gff3_directives(notes, lengths)
    yield rows
