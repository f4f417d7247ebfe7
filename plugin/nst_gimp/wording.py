"""Words that the dialog and the progress bar share."""

TITLE = "Neural Style"


def time_left(seconds: float) -> str:
    if seconds < 100:
        return f"about {max(5 * round(seconds / 5), 5)} seconds left"
    if seconds < 7200:
        return f"about {round(seconds / 60)} minutes left"
    return f"about {round(seconds / 3600)} hours left"
