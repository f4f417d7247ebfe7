"""Every style on one photo."""

from pathlib import Path

from nst import Monitor, NstError, Painter, Settings, SettingsError
from nst.catalogue import Style
from nst.imaging import writers
from nst.imaging.colour import in_srgb
from nst.imaging.formats import WRITTEN, format_of_suffix
from nst.imaging.picture import Frame, Picture
from nst.imaging.resample import shrink_to
from nst.imaging.sources import load_frame
from nst.sheet import contact_sheet
from nst.strokes import LONG_SIDE
from nst_cli.pipeline import storage
from nst_cli.terminal import progress_bar

CELL_SIDE, COLUMNS = 500, 4


def write_preview(photo: Path, styles: list[Style], output: Path, *, overwrite: bool) -> None:
    if (kind := format_of_suffix(output.suffix)) not in WRITTEN:
        raise SettingsError(f"{output} needs an extension such as .jpg or .png.")
    if output.exists() and (not overwrite or output.samefile(photo)):
        raise NstError(
            f"{output} exists. Choose another name{', or --overwrite' * (not overwrite)}."
        )
    storage.check_writable(output.parent)
    frame, cells = in_srgb(shrink_to(load_frame(photo), LONG_SIDE)), []
    with progress_bar("Painting") as show:
        for style in styles:
            painter = Painter(Settings(style))
            cells.append(shrink_to(painter.paint(frame, Monitor()), CELL_SIDE).colour)
            show(len(cells) / len(styles))
    sheet = contact_sheet(cells, [style.name for style in styles], min(COLUMNS, len(styles)))
    output.parent.mkdir(parents=True, exist_ok=True)
    partial = output.with_name(f".{output.name}.part")
    storage.write_durably(partial, writers.encode(Picture([Frame(sheet)]), kind, jpeg_quality=90))
    partial.replace(output)
