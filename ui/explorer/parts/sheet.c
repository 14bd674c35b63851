#include "ui/explorer/parts/sheet.h"

#include "base/number.h"
#include "ui/draw/describe.h"

void sheet_gap(Sheet *sheet)
{
    sheet->row += sheet->begun;
}

int sheet_next_row(Sheet *sheet)
{
    if (sheet->heading) {
        sheet_gap(sheet);
        pane_text(sheet->pane, 0, sheet->row++, ROLE_ACCENT | BOLD, sheet->heading);
    }
    sheet->heading = NULL;
    sheet->begun = true;
    return sheet->row++;
}

static void wrap_from(Sheet *sheet, int x, int y, Pen pen, const char *text)
{
    sheet->row = y + GREATER(pane_wrap(sheet->pane, x, y, pen, text), 1);
}

void sheet_line(Sheet *sheet, const char *label, Pen pen, const char *text)
{
    if (!text)
        return;
    int y = sheet_next_row(sheet), end = pane_text(sheet->pane, 0, y, ROLE_MUTED, label);
    wrap_from(sheet, label ? GREATER(end + 1, SHEET_LABEL_WIDTH) : 0, y, pen, text);
}

void sheet_finding(Sheet *sheet, const Finding *finding)
{
    int y = sheet_next_row(sheet);
    Pen pen = finding->severity ? severity_role(finding->severity) | BOLD : ROLE_TEXT;
    int x = pane_text(sheet->pane, 0, y, pen, severity_mark(finding->severity));
    wrap_from(sheet, x + 1, y, pen, text_or(finding->message, finding->code));
}

void sheet_grounds(Sheet *sheet, const Finding *finding)
{
    sheet_line(sheet, "evidence", ROLE_TEXT, finding->evidence);
    sheet_line(sheet, "cause", ROLE_TEXT, finding->cause);
    sheet_line(sheet, "next", ROLE_TEXT, finding->action);
}
