"""Working the dialog as a user does, with the mouse and the keyboard."""

import time

from support.commands import until

TITLE = "^Neural Style$"
CHOOSER = "Choose a style"
# From the corner that xdotool reports.
FIRST_TILE, TILE_STEP, COLUMNS = (84, 48), (121, 107), 4
PREVIEW = (641, 130, 320, 180)


def display(gimp):
    """Show the open image in GIMP's window."""
    until(lambda: gimp.window("GIMP$|GNU Image"))
    gimp.script("display = Gimp.Display.new(image)\n0")
    until(lambda: gimp.window("Untitled|imported"))
    time.sleep(2)
    gimp.xdotool("search", "--name", "Untitled|imported", "windowactivate", "--sync")


class Dialog:
    def __init__(self, gimp):
        self._gimp = gimp
        self.box = until(lambda: gimp.window(TITLE))
        self.preview_box = (self.box[0] + PREVIEW[0], self.box[1] + PREVIEW[1], *PREVIEW[2:])

    def tile(self, index):
        row, column = divmod(index, COLUMNS)
        steps = (column, row)
        return [self.box[n] + FIRST_TILE[n] + steps[n] * TILE_STEP[n] for n in (0, 1)]

    def shows_tile(self, index):
        return len(set(self._gimp.screen((*self.tile(index), 50, 20)).tobytes())) > 60

    def preview(self):
        return self._gimp.screen(self.preview_box)

    def changing(self, *words):
        """Run xdotool, and return the preview once it is another."""
        before = self.preview()
        self._gimp.xdotool(*words)
        until(lambda: (self.preview() != before).any())
        return self.preview()

    def choose_file(self, path):
        """GTK drops keys that come while its location entry opens, so that is opened first."""
        gimp = self._gimp
        gimp.xdotool("key", "alt+f")
        until(lambda: gimp.window(CHOOSER))
        gimp.xdotool("search", "--onlyvisible", "--name", CHOOSER, "windowactivate", "--sync")
        gimp.xdotool("sleep", 1, "key", "slash", "sleep", 2, "key", "ctrl+a", "type", path)
        gimp.xdotool("sleep", 1, "key", "Return")
        until(lambda: not gimp.window(CHOOSER))

    def close(self, key):
        self._gimp.xdotool("key", key)
        until(lambda: not self._gimp.window(TITLE))
