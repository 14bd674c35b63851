#include "model/kinds.h"

#include <stddef.h>

#define ROW_COLUMNS(id, name, ...) {__VA_ARGS__},

const char *const device_kind_names[] = {DEVICE_KINDS(ROW_NAME) NULL};
const char *const link_kind_names[] = {LINK_KINDS(ROW_NAME) NULL};

static const struct {
    const char *title;
    unsigned traits;
} device_kinds[] = {DEVICE_KINDS(ROW_COLUMNS)};

static const struct {
    const char *title;
    unsigned traits;
    const char *class_name, *long_name;
} link_kinds[] = {LINK_KINDS(ROW_COLUMNS)};

bool device_kind_is(DeviceKind kind, DeviceTraits traits)
{
    return (device_kinds[kind].traits | ANY_DEVICE) & traits;
}

bool link_kind_is(LinkKind kind, LinkTraits traits)
{
    return link_kinds[kind].traits & traits;
}

const char *device_kind_title(DeviceKind kind)
{
    return device_kinds[kind].title;
}

const char *link_kind_title(LinkKind kind)
{
    return link_kinds[kind].title;
}

const char *link_kind_class(LinkKind kind)
{
    return link_kinds[kind].class_name;
}

const char *link_kind_long_name(LinkKind kind)
{
    return link_kinds[kind].long_name;
}
