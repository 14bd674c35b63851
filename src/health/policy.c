#include "health/policy.h"

#include "base/file.h"
#include "base/number.h"
#include "base/settings.h"
#include "health/rule.h"

#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    Policy *policy;
    const Machine *machine;
} Target;

static bool matches(const char *pattern, const char *name)
{
    return name && fnmatch(pattern, name, FNM_CASEFOLD) == 0;
}

static Problem section_applies(const char *section, const Machine *machine, bool *applies)
{
    *applies = machine && (!*section || text_equal(section, "all"));
    if (starts_with(section, "host "))
        *applies = machine && matches(section + strlen("host "), machine->host.name);
    else if (starts_with(section, "gpu "))
        for (int i = 0; machine && i < machine->device_count; i++)
            *applies |= machine_is(machine, i, IS_ACCELERATOR) &&
                        matches(section + strlen("gpu "), machine->devices[i].name);
    else if (*section && !text_equal(section, "all"))
        return textf("unknown section [%s]; use [all], [host PATTERN] or [gpu PATTERN]", section);
    return NULL;
}

static Problem silence(Policy *policy, const char *codes)
{
    for (size_t length; *(codes += strspn(codes, ", \t")); codes += length) {
        length = strcspn(codes, ", \t");
        const FindingKind *kind = finding_kind(textf("%.*s", (int)length, codes));
        if (!kind)
            return textf("unknown finding code '%.*s'", (int)length, codes);
        policy->silenced = textf("%s%s ", text_or(policy->silenced, " "), kind->code);
    }
    return NULL;
}

static Problem take_setting(void *context, const char *section, const char *key, const char *value)
{
    static const char *const keys[] = {"sibling_share",
                                       "baseline_share",
                                       "expected_share",
                                       "error_count",
                                       "expect_gpus",
                                       "silence",
                                       NULL};
    const Target *target = context;
    bool applies;
    Problem problem = section_applies(section, target->machine, &applies);
    if (problem)
        return problem;
    Policy unused = DEFAULT_POLICY, *policy = applies ? target->policy : &unused;
    double *shares[] = {&policy->sibling_share, &policy->baseline_share, &policy->expected_share};
    int index = word_index(keys, key);
    if (index < 0)
        return textf("unknown setting '%s'; use %s", key, word_choices(keys));
    if (index < 3)
        return parse_real(value, shares[index]) && *shares[index] >= 0 && *shares[index] <= 1
                   ? NULL
                   : textf("%s must be a number from 0 to 1, not '%s'", key, value);
    if (text_equal(key, "silence"))
        return silence(policy, value);
    int *count = text_equal(key, "error_count") ? &policy->error_count : &policy->expected_gpus;
    return parse_int(value, count) && *count >= 0
               ? NULL
               : textf("%s must be a whole number from 0, not '%s'", key, value);
}

Problem policy_load(Policy *policy, const char *path, const Machine *machine)
{
    Target target = {policy, machine};
    if (machine)
        policy->expected_gpus = machine->host.expected_gpus;
    if (path)
        return settings_read_file(path, take_setting, &target);
    const char *const usual[] = {"/etc/gputopo/health.conf", config_path("health.conf")};
    Problem problem = NULL;
    for (int i = 0; i < 2 && !problem; i++)
        if (usual[i] && access(usual[i], F_OK) == 0)
            problem = settings_read_file(usual[i], take_setting, &target);
    return problem;
}
