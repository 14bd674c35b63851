/* Structs described by a table of fields, so that one list drives writing, reading and merging. */
#pragma once

#include "base/text.h"

#include <jansson.h>
#include <stddef.h>

enum { MAX_NESTING = 64 };

typedef enum {
    FIELD_TEXT,    /* const char * */
    FIELD_INT,     /* int, not negative */
    FIELD_INT64,   /* int64_t, not negative */
    FIELD_REAL,    /* double, not negative */
    FIELD_FLAG,    /* bool */
    FIELD_ANSWER,  /* Answer */
    FIELD_WORD,    /* an enum with a list of names; "" names its unknown value */
    FIELD_SET,     /* unsigned, written as the names of its bits */
    FIELD_DEVICE,  /* an index, written as the device's id */
    FIELD_DEVICES, /* const DeviceSet *, written as a list of ids */
    FIELD_COUNTS,  /* Counts, written as a list of numbers and nulls */
} FieldType;

typedef enum {
    WHEN_KNOWN, /* left out when unknown */
    ALWAYS,     /* null when unknown */
    REQUIRED,   /* reading fails without it */
} Presence;

/* A table ends with a NULL key. */
typedef struct {
    const char *key;
    size_t offset;
    FieldType type;
    Presence presence;
    const char *const *words;
} Field;

#define FIELD_AS(key, record, member, type, presence)                                              \
    {                                                                                              \
        key, offsetof(record, member), FIELD_##type, presence, NULL                                \
    }
#define FIELD(record, member, type, presence) FIELD_AS(#member, record, member, type, presence)
#define WORDS_AS(key, record, member, type, words, presence)                                       \
    {                                                                                              \
        key, offsetof(record, member), FIELD_##type, presence, words                               \
    }
#define WORD_FIELD(record, member, words, presence)                                                \
    WORDS_AS(#member, record, member, WORD, words, presence)

/* Sets every field to unknown. */
void record_reset(const Field *fields, void *record);
bool field_is_known(const Field *field, const void *record);
bool field_equal(const Field *field, const void *a, const void *b);
void field_copy(const Field *field, void *to, const void *from);
/* The value for a message. Not for devices and sets. */
const char *field_text(const Field *field, const void *record);

/* `ids` is an array of device ids by index; NULL where the table has no device field. */
json_t *record_to_json(const Field *fields, const void *record, const json_t *ids);
/* `indexes` maps ids to indexes. Fields that are absent or null become unknown. */
Problem record_from_json(const Field *fields, void *record, const json_t *object,
                         const json_t *indexes);

/* The first field whose word a later release must have added, or NULL. */
const Field *record_foreign_field(const Field *fields, const json_t *object);

/* Parses with jansson's `flags`, within the limit on nesting. `value` is NULL after a failure. */
Problem json_parse(const char *text, size_t size, size_t flags, json_t **value);
/* One line of JSON, to be freed by the caller. Releases `value`. */
char *json_to_line(json_t *value);
/* A real, or null for NAN. */
json_t *json_figure(double value);
