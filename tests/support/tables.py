from openpyxl import Workbook

from egolink.graph.terms import local_name


def pairs(triples, predicate):
    """The subject and object of each triple with this predicate, all by local name."""
    return {(local_name(s), local_name(o)) for s, p, o in triples if local_name(p) == predicate}


def write_workbook(path, sheets, merged=()):
    """`merged` lists ranges of the last sheet."""
    workbook = Workbook()
    workbook.remove(workbook.active)
    for title, rows in sheets.items():
        sheet = workbook.create_sheet(title)
        for row in rows:
            sheet.append(row)
    for cells in merged:
        sheet.merge_cells(cells)
    workbook.save(path)
    return path
