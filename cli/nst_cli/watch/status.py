"""What is waiting, done and failed, whether or not the daemon is running."""

from collections.abc import Iterator
from typing import Any

from nst_cli.pipeline.ledger import Ledger
from nst_cli.pipeline.scan import Kind, kind_of
from nst_cli.watch import registry
from nst_cli.watch.folders import Folders
from nst_cli.watch.records import Records
from nst_cli.watch.writing import stamp_of


def statuses() -> Iterator[dict[str, Any]]:
    with Ledger(create=False) as ledger:
        for watch, ours, running in registry.watches():
            records = Records(ledger, watch.key)
            waiting, done, failed = 0, records.moved, []
            for name, status in Folders(watch, ours).files([]):
                record, source = records.known.get(name), watch.inbox / name
                state = record.state if record and record.stamp == stamp_of(status) else None
                if state == "failed":
                    failed.append({"input": source, "message": records.details(name)["message"]})
                done += state == "done"
                waiting += state in (None, "crashed") and kind_of(source) is Kind.PICTURE
            yield {
                "input": watch.inbox,
                "output": watch.output,
                "running": running,
                "waiting": waiting,
                "done": done,
                "failed": len(failed),
                "failures": failed,
            }
