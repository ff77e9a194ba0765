"""What can be wrong with a training run or an evaluation before it starts."""

from whatsit.model.errors import WhatsitError


class DataError(WhatsitError):
    """A data set with a wrong layout, a bad file, or too little in it."""


class RecipeError(WhatsitError):
    """A recipe that can't be read, or whose settings contradict each other or the run being resumed."""
