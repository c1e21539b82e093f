"""Which column of a file plays which role: by the user's options, else by its tool, else by its name."""

from dataclasses import dataclass

from knoblab_analysis.ratings.answers import LOOK
from knoblab_analysis.ratings.layouts import names, pattern, values
from knoblab_analysis.ratings.layouts.names import FILE, ROW
from knoblab_analysis.ratings.layouts.sheet import Sheet
from knoblab_analysis.ratings.options import Options

Chosen = dict[str, tuple[str, ...]]  # by option, the file's columns


@dataclass(frozen=True)
class Layout:
    sheet: Sheet
    asked: Options  # what the user said
    roles: Options  # the options that name columns, completed and in the file's spelling
    details: dict[str, str]  # the columns of `names.DETAILS` that the file has, and an export's `LOOK`
    matches: pattern.Matches

    @property
    def is_side_by_side(self) -> bool:
        return len(self.roles.score) > 1

    @property
    def is_pair(self) -> bool:
        return len(self.roles.system) == 2 and not self.is_side_by_side

    @property
    def score_columns(self) -> list[str]:
        return list(self.matches) or names.named_in(self.roles, names.SCORE_OPTIONS)

    @property
    def skips_empty(self) -> bool:
        """Whether an empty cell is a rating that nobody was asked for, and not a missing one."""
        is_nested = len(self.roles.scores) > 1 and set(self.roles.scores) <= self.sheet.paths
        return is_nested or bool(self.matches or self.roles.raters or self.roles.systems)

    @property
    def ignored(self) -> list[str]:
        used = {*names.named_in(self.roles), *self.details.values(), *self.matches}
        return [name for name in self.sheet.names if name not in used]

    @property
    def unexplained(self) -> list[str]:
        """The ignored columns that neither the user nor the file's tool has accounted for."""
        explained = {*self.roles.ignore, *self.sheet.housekeeping}
        return [name for name in self.ignored if name not in explained]

    @property
    def has_doubtful_item(self) -> bool:
        """Whether the item's column may as well name a row, a task or a response."""
        return any(name.casefold() == "id" or name in self.sheet.housekeeping for name in self.roles.item)

    @property
    def judge_column(self) -> str | None:
        """A column called like `judge`, if nothing else names the raters and the user has not said what it holds."""
        if self.has("rater"):
            is_asked = self.roles.rater == columns_for(self.sheet, "rater", self.asked.rater)
            return next(iter(names.of_judges(() if is_asked else self.roles.rater)), None)
        for name in names.of_judges(self.unexplained):
            column = self.sheet.glance(name)
            if not values.is_measurement(column):  # those are a judge's scores
                return name
        return None

    def has(self, role: str) -> bool:
        return bool(getattr(self.roles, role)) or role in _in_column_names(self.roles)


def resolve(sheet: Sheet, options: Options, is_alone: bool = True) -> Layout:
    """An option applies to the files that have its columns. Roles may be left open; `refusals` speaks of those."""
    chosen = {field: columns_for(sheet, field, getattr(options, field)) for field in (*names.COLUMN_OPTIONS, "ignore")}
    given_pattern = _pattern(sheet, options, chosen, is_alone)
    covered = _in_column_names(Options(raters=chosen["raters"], systems=chosen["systems"], pattern=given_pattern))
    if chosen["scores"] and not given_pattern:
        covered.add("criterion")
    for role in names.ROLES:
        if not chosen[role] and role not in covered:
            chosen[role] = _unasked(sheet, role, chosen)
    if not given_pattern and not any(chosen[field] for field in names.SCORE_OPTIONS):
        chosen |= _unasked_scores(sheet, chosen)
    if chosen["scores"] and not given_pattern and not options.criterion:
        chosen["criterion"] = ()
    if "rater" not in covered and not chosen["rater"]:
        if options.judges:
            chosen["rater"] = _first_free(sheet, [(name,) for name in names.of_judges(sheet.names)], chosen)
        if "item" in covered and not chosen["rater"]:
            chosen["rater"] = (ROW,) if is_alone else (FILE, ROW)

    details = {detail: found[0] for detail in names.DETAILS if (found := _free(sheet, (detail,), chosen))}
    is_export = {"text_id", "wave"} <= details.keys()  # elsewhere, a column of this name may be anything
    if is_export and (found := _free(sheet, (LOOK,), chosen)):
        details[LOOK] = found[0]
    split = sheet.find("split")
    if split and split in chosen["item"]:
        details["split"] = split
    matches: pattern.Matches = {}
    if given_pattern:
        taken = {*_taken(chosen), *details.values(), *sheet.housekeeping}
        open_columns = [name for name in sheet.names if name not in taken]
        matches = pattern.match(given_pattern, list(chosen["scores"]) or open_columns)
    return Layout(sheet, options, Options.model_validate(chosen | {"pattern": given_pattern}), details, matches)


def columns_for(sheet: Sheet, field: str, given: tuple[str, ...]) -> tuple[str, ...]:
    """Files that are given together may each have some of a list of columns, but a role needs all of its own."""
    for separator in (",", ", "):
        whole = sheet.find(separator.join(given))
        if whole and len(given) > 1:  # one name that holds a comma
            return (whole,)
    found = [sheet.under(name) for name in given]
    if field in (*names.ROLES, "score") and any(len(columns) != 1 for columns in found):
        return ()
    return tuple(name for columns in found for name in columns)


def _in_column_names(roles: Options) -> set[str]:
    """The roles whose values are the names of the columns of scores."""
    covered = set(pattern.fields(roles.pattern))
    if roles.raters:
        covered.add("rater")
    if roles.systems:
        covered.add("system")
    return covered


def _pattern(sheet: Sheet, options: Options, chosen: Chosen, is_alone: bool) -> str | None:
    has_own_scores = any(chosen[field] for field in ("score", "raters", "systems"))
    has_usual_scores = any(map(sheet.find, names.USUAL["score"]))
    if not is_alone and (has_own_scores or has_usual_scores):
        return None
    if options.pattern or has_own_scores or chosen["scores"]:
        return options.pattern or None
    return Options(pattern=sheet.defaults.get("pattern")).pattern


def _taken(chosen: Chosen) -> set[str]:
    return {name for columns in chosen.values() for name in columns}


def _free(sheet: Sheet, wanted: tuple[str, ...], chosen: Chosen) -> tuple[str, ...]:
    """These columns, if the file has them all and none has another role."""
    found = [sheet.find(name) for name in wanted]
    if _taken(chosen) & set(found) or None in found:
        return ()
    return tuple(map(str, found))


def _default(sheet: Sheet, field: str) -> tuple[str, ...]:
    found: tuple[str, ...] = getattr(Options.model_validate({field: sheet.defaults.get(field)}), field)
    return found


def _unasked(sheet: Sheet, role: str, chosen: Chosen) -> tuple[str, ...]:
    candidates = [_default(sheet, role), *((name,) for name in names.USUAL[role])]
    if role == "item":  # a tool's id for a task is the item only where the researcher gave none
        candidates = [*((name,) for name in names.USUAL[role] if name != "id"), *candidates]
    if role == "system":
        candidates += names.USUAL_PAIRS
    return _first_free(sheet, candidates, chosen)


def _unasked_scores(sheet: Sheet, chosen: Chosen) -> Chosen:
    for field in names.SCORE_OPTIONS:
        found = tuple(name for name in _default(sheet, field) if _free(sheet, (name,), chosen))
        if found:
            return {field: found}
    usual = names.USUAL["score"]
    if len(chosen["system"]) == 2:
        usual += names.USUAL_WINNERS
    return {"score": _first_free(sheet, [(name,) for name in usual], chosen)}


def _first_free(sheet: Sheet, candidates: list[tuple[str, ...]], chosen: Chosen) -> tuple[str, ...]:
    for candidate in candidates:
        found = _free(sheet, candidate, chosen)
        if found:
            return found
    return ()
