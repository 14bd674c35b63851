#include "ui/report/format.h"

bool format_takes(const Format *format, ContentKind kind)
{
    return format->write_document || format->write[kind];
}

Problem format_write(const Format *format, FILE *out, const Content *content, Look look)
{
    if (!format_takes(format, content->kind))
        return "this format cannot show that; leave --format out";
    Problem problem =
        format->write[content->kind] ? format->write[content->kind](out, content) : NULL;
    if (problem || !format->write_document)
        return problem;
    Document document = {.extent = format->extent};
    content->describe(&document, content, format->extent);
    problem = format->write_document(out, &document, look);
    document_free(&document);
    return problem;
}

int format_exit_code(const Format *format, VerdictStatus status)
{
    return format->exit_codes ? format->exit_codes[status] : (int)status;
}
