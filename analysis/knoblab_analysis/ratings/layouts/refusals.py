"""Refuses a reading that is incomplete or contradicts itself, and says what would complete it."""

import re
from collections import Counter

from knoblab_analysis.ratings.layouts import names, pattern, values
from knoblab_analysis.ratings.layouts.roles import Layout, columns_for
from knoblab_analysis.ratings.layouts.sheet import Sheet
from knoblab_analysis.ratings.layouts.values import listed, option
from knoblab_analysis.ratings.options import Options
from knoblab_analysis.ratings.scales import number
from knoblab_core.errors import UserError, suggest

MAX_CRITERIA = 1_000
MAX_SUGGESTED = 12  # columns in an option that is spelled out
MAX_GLANCED = 100  # columns
FEW_WORDS = 7
AN_ID = re.compile(r"(^|[\W_])(id|ID|Id)$|[a-z](Id|ID)$")


def refuse_unreadable(layouts: list[Layout], options: Options) -> None:
    for layout in layouts:
        _refuse_spaces_as_separators(layout.sheet)
    for field in (*names.COLUMN_OPTIONS, "ignore"):
        _refuse_unknown_columns(layouts, field, getattr(options, field))
    for layout in layouts:
        _refuse_contradictions(layout)
        _refuse_open_roles(layout)
        _refuse_many_criteria(layout)
        if layout.matches and not layout.roles.scores:
            pattern.refuse_strays(layout.sheet, layout.matches)
    _refuse_doubtful_judges(layouts, options)
    for role in ("system", "rater"):
        _refuse_uneven_files(layouts, role, options)


def _refuse_spaces_as_separators(sheet: Sheet) -> None:
    if len(sheet.names) == 1 and len(sheet.names[0].split()) > 2 and not values.numbers(sheet.glance(sheet.names[0])):
        raise UserError(
            f"{sheet.source}: there is only one column, {values.examples(sheet.names)}. "
            "Separate the columns with commas, semicolons or tabs."
        )


def _refuse_unknown_columns(layouts: list[Layout], field: str, given: tuple[str, ...]) -> None:
    sheets = [layout.sheet for layout in layouts]
    if any(sheet.find(separator.join(given)) for sheet in sheets for separator in (",", ", ")):
        return
    first = sheets[0]
    for name in given:
        if not any(sheet.under(name) for sheet in sheets):
            _refuse_no_header(layouts[0])
            raise UserError(f"{first.source}: no column '{name}' for --{field}. {suggest(name, first.names[:60])}")
    if given and not any(columns_for(sheet, field, given) for sheet in sheets):
        nested = [column for name in given for column in first.under(name) if not first.find(name)]
        if len(nested) > 1:
            way = f"Name one, or give them all as {option('scores', *given)}." if field == "score" else "Name one."
            raise UserError(f"{first.source}: {option(field, *given)} holds several columns: {listed(nested)}. {way}")
        raise UserError(f"No one file has all the columns of {option(field, *given)}.")


def _refuse_contradictions(layout: Layout) -> None:
    roles = layout.roles
    given = {field for field in (*names.COLUMN_OPTIONS, "pattern") if getattr(roles, field)}
    sources = [field for field in (*names.SCORE_OPTIONS, "pattern") if field in given]
    clashes = [("rater", "raters", "who rated"), ("system", "systems", "which system was rated")]
    clashes += [(role, "pattern", f"what the {role} is") for role in pattern.fields(roles.pattern)]
    if len(sources) > 1 and sources != ["scores", "pattern"]:
        clashes.append((sources[0], sources[1], "where the scores are"))
    if not roles.pattern:
        clashes.append(("criterion", "scores", "what the criteria are"))
    for one, other, subject in clashes:
        if one in given and other in given:
            raise UserError(f"--{one} and --{other} both say {subject}. Give only one of them.")

    if layout.is_side_by_side and len(roles.system) != len(roles.score):
        raise UserError(
            f"--score names {len(roles.score)} columns, so --system has to name as many, one for each score. "
            f"If each of them is a criterion, pass {option('scores', *roles.score)} instead."
        )
    if len(roles.system) > 2 and not layout.is_side_by_side:
        raise UserError(
            f"--system names {len(roles.system)} columns, so --score has to name as many, one for each system."
        )
    for name, times in Counter(names.named_in(roles, (*names.SCORE_OPTIONS, "ignore"))).items():
        if times > 1 or name in names.named_in(roles, names.ROLES):
            fields = [f"--{field}" for field in (*names.COLUMN_OPTIONS, "ignore") if name in getattr(roles, field)]
            raise UserError(f"The column '{name}' is named twice, in {' and '.join(fields)}. Name it once.")
    unmatched = [name for name in roles.scores if name not in layout.matches]
    if roles.pattern and (unmatched or not layout.matches):
        raise UserError(
            f"{layout.sheet.source}: --pattern {roles.pattern!r} fits none of these columns: "
            f"{listed(unmatched or layout.ignored)}."
        )


def _refuse_open_roles(layout: Layout) -> None:
    if layout.score_columns and layout.has("item"):
        return
    _refuse_no_header(layout)
    lines = []
    if not layout.score_columns:
        lines += ["No column is known to hold the scores.", *_ways_to_name_scores(layout)]
    if not layout.has("item"):
        lines.append(
            "No column is known to name the item (the context). Name it with --item, "
            f"or pass --item {names.ROW} if each row or record of the file is a context of its own."
        )
        likely = [name for name in layout.unexplained if _may_name_items(name)]
        if likely:
            lines.append(f"By their names, these may: {listed(likely, MAX_SUGGESTED)}.")
    lines.append(f"The columns are: {listed(layout.sheet.names, 60)}.")
    raise UserError(f"{layout.sheet.source}: " + "\n".join(lines))


def _ways_to_name_scores(layout: Layout) -> list[str]:
    likely = [name for name in layout.unexplained[:MAX_GLANCED] if _may_hold_scores(layout.sheet, name)]
    if len(likely) == 1:
        return [f"If '{likely[0]}' does, pass {option('score', likely[0])}. Otherwise name the column with --score."]
    spelled = likely if 1 < len(likely) <= MAX_SUGGESTED else ["A", "B"]
    ways = [f"These may: {listed(likely, MAX_SUGGESTED)}."] if likely else []
    ways.append("  If one column does, name it with --score.")
    ways.append(f"  If there is a column for each criterion: {option('scores', *spelled)}")
    if not layout.has("rater"):
        ways.append(f"  If there is a column for each rater: {option('raters', *spelled)}")
    if not layout.has("system"):
        ways.append(f"  If there is a column for each system: {option('systems', *spelled)}")
        ways.append("  If a row has several systems side by side: --system S1,S2 --score M1,M2")
    if not layout.has("item") or layout.has_doubtful_item:
        ways.append(f"  If a row is a rater, and the columns' names say what was rated: {_likely_pattern(likely)}")
    elif not layout.has("system") or not layout.has("rater"):
        ways.append("  If the columns' names say two things: a pattern such as --pattern '{system}_{criterion}'")
    return ways


def _may_name_items(name: str) -> bool:
    role = names.suspected_role(name)
    return role == "item" or (role not in ("rater", "system") and bool(AN_ID.search(name)))


def _may_hold_scores(sheet: Sheet, name: str) -> bool:
    if name.startswith("_") or AN_ID.search(name) or names.suspected_role(name) in ("rater", "system", "item"):
        return False
    column = sheet.glance(name)
    if values.numbers(column):
        return True
    words = values.sample(column)
    return 1 < len(words) <= min(FEW_WORDS, sheet.size / 2) and not values.is_prose(column)


def _likely_pattern(columns: list[str]) -> str:
    for separator in "_-. ":
        if sum(separator in name for name in columns) >= len(columns) / 2:
            return option("pattern", f"{{item}}{separator}{{system}}")
    return option("pattern", "{item}")


def _refuse_no_header(layout: Layout) -> None:
    """The names are data if no role was found by its name, and they look like the cells under them."""
    sheet = layout.sheet
    usual = [name for role in names.USUAL.values() for name in role]
    if layout.asked.no_header or sheet.paths or any(map(sheet.find, usual)):
        return
    first = sheet.names[:MAX_GLANCED]
    alike = [name for name in first if number(name.casefold()) is not None or name in sheet.glance(name).categories]
    if alike and len(alike) >= len(first) / 3:
        raise UserError(
            f"{sheet.source}: the first row ({listed(sheet.table.names, 8)}) looks like data, not like names of "
            "columns. If it is data, pass --no-header and name the columns by number, as in "
            "--item 1 --system 2 --rater 3 --score 4. If it is a header, name the columns as it does."
        )


def _refuse_many_criteria(layout: Layout) -> None:
    found = len(layout.sheet.together(layout.roles.criterion).categories)
    if found > MAX_CRITERIA:
        raise UserError(
            f"{layout.sheet.source}: '{','.join(layout.roles.criterion)}' would give {found:,} criteria, and the limit "
            f"is {MAX_CRITERIA:,}. Name the column of the criteria with --criterion, or leave this one out with "
            f"{option('ignore', *layout.roles.criterion)}."
        )


def _refuse_doubtful_judges(layouts: list[Layout], options: Options) -> None:
    """The word may mean models or people. Where all files use it and --judges names the models, the rest are people."""
    is_their_word = bool(options.judges) and all(layout.judge_column for layout in layouts)
    named = {name.casefold() for name in options.judges}
    for layout in layouts:
        column = layout.judge_column
        is_export = {"text_id", "wave"} <= layout.details.keys()
        if not column or (is_their_word and not is_export):
            continue
        found = layout.sheet.column(column).categories
        if doubtful := [name for name in found if name and name.casefold() not in named]:
            models = option("judges", *options.judges, *doubtful[:MAX_SUGGESTED])
            raise UserError(
                f"{layout.sheet.source}: the column '{column}' names {listed(doubtful, MAX_SUGGESTED)}, and a model's "
                f"scores must not count as people's. For models, pass {models}. For people, pass "
                f"{option('rater', column)}. For neither, pass {option('ignore', column)}."
            )


def _refuse_uneven_files(layouts: list[Layout], role: str, options: Options) -> None:
    """Unnamed raters may stand beside named ones, unless the user named the column and so expects it."""
    having = [layout for layout in layouts if layout.has(role)]
    lacking = [layout for layout in layouts if not layout.has(role)]
    if having and lacking and (role == "system" or options.rater):
        raise UserError(
            f"{lacking[0].sheet.source}: no column is known to name the {role}, though one of "
            f"{having[0].sheet.source} does. Name it with --{role}, or call it '{role}' in the file. "
            f"The columns are: {listed(lacking[0].sheet.names, 60)}."
        )
