#include "probe/linux/kernel_stamp.h"

#include "base/memory.h"
#include "base/number.h"
#include "base/text.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define DIGITS "0123456789"

/* A time without a zone may be this far behind UTC. */
enum { WIDEST_ZONE_SECONDS = 12 * 3600 };

bool kernel_record_parse(const char *line, KernelRecord *record)
{
    int64_t numbers[3];
    for (int i = 0; i < COUNT_OF(numbers); i++) {
        size_t digits = strspn(line, DIGITS);
        if (!digits || line[digits] != ',')
            return false;
        numbers[i] = LESSER(strtoll(line, NULL, 10), INT64_MAX - 1);
        line += digits + 1;
    }
    line += strcspn(line, "; ");
    *record = (KernelRecord){numbers[1], (double)numbers[2] / 1e6, line + 1};
    return *line == ';';
}

const char *utc_text(double seconds)
{
    static const double FAR_FUTURE = 1e11;
    time_t whole = (time_t)fmin(fmax(seconds, 0), FAR_FUTURE);
    struct tm parts;
    char text[32];
    return !isnan(seconds) && gmtime_r(&whole, &parts) &&
                   strftime(text, sizeof text, "%FT%TZ", &parts)
               ? text_share(text)
               : NULL;
}

/* Where the date at `at` ends, or NULL if there is none. */
static const char *read_date(const char *at, Stamp *stamp)
{
    static const struct {
        const char *format;
        bool has_year;
    } forms[] = {{"%a %b %d %T %Y", true},
                 {"%Y-%m-%dT%T", true},
                 {"%Y-%m-%d %T", true},
                 {"%b %d %T", false}};
    for (int i = 0; i < COUNT_OF(forms); i++) {
        struct tm parts = {.tm_year = 100}, zone = {0};
        const char *end = strptime(at, forms[i].format, &parts);
        if (!end)
            continue;
        if (*end == '.' || *end == ',')
            end += 1 + strspn(end + 1, DIGITS);
        const char *zoned = *end && strchr("Z+-", *end) ? strptime(end, "%z", &zone) : NULL;
        time_t seconds = timegm(&parts) - zone.tm_gmtoff;
        end = zoned ? zoned : end;
        stamp->time = textf("%.*s", (int)(end - at), at);
        stamp->order = (double)seconds;
        stamp->latest =
            forms[i].has_year ? utc_text(stamp->order + (zoned ? 0 : WIDEST_ZONE_SECONDS)) : NULL;
        return end;
    }
    return NULL;
}

static const char *seconds_since_boot(const char *prefix)
{
    KernelRecord record;
    if (kernel_record_parse(prefix, &record))
        return textf("%.6f s after boot", record.seconds);
    for (const char *at = prefix; (at = strchr(at, '[')); at++) {
        const char *number = at + 1 + strspn(at + 1, " ");
        size_t whole = strspn(number, DIGITS), length = strspn(number, DIGITS ".");
        if (whole && whole < length && number[length] == ']')
            return textf("%.*s s after boot", (int)length, number);
    }
    return NULL;
}

/* "[Feb23 16:24]", or a date in another language. It can be quoted, but not compared. */
static const char *foreign_date(const char *prefix)
{
    enum { LONGEST = 48 };
    const char *start = strrchr(prefix, '['), *end = start ? strchr(start, ']') : NULL;
    const char *colon = end ? memchr(start, ':', (size_t)(end - start)) : NULL;
    return colon && isdigit((unsigned char)colon[-1]) && isdigit((unsigned char)colon[1]) &&
                   end - start < LONGEST
               ? textf("%.*s", (int)(end - start - 1), start + 1)
               : NULL;
}

/* Syslog's "node17 kernel: ", or pdsh's "node17: [". */
static const char *host_in(const char *prefix)
{
    const char *end = strstr(prefix, " kernel: "), *start = end;
    while (start && start > prefix && start[-1] != ' ')
        start--;
    if (!start || !isalpha((unsigned char)*start)) {
        start = prefix;
        end = prefix + strcspn(prefix, ": ");
        if (!starts_with(end, ": [") || starts_with(prefix, "kernel:"))
            return NULL;
    }
    return text_share(textf("%.*s", (int)(end - start), start));
}

Stamp kernel_stamp(const char *line, const char *prefix_end)
{
    char *prefix = allocated(strndup(line, (size_t)(prefix_end - line)));
    Stamp stamp = {.host = host_in(prefix), .time = seconds_since_boot(prefix), .order = NAN};
    for (const char *at = prefix; *at;) {
        bool begins_word =
            isalnum((unsigned char)*at) && (at == prefix || !isalnum((unsigned char)at[-1]));
        const char *end = begins_word ? read_date(at, &stamp) : NULL;
        at = end ? end : at + 1;
    }
    stamp.seconds = stamp.time && isnan(stamp.order) ? strtod(stamp.time, NULL) : stamp.order;
    stamp.time = text_or(stamp.time, foreign_date(prefix));
    free(prefix);
    return stamp;
}
