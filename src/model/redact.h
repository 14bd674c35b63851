/*
 * What --redact takes out. It works on the facts, so that no view or format has to know of it. A
 * redacted machine is judged as before, and can be redacted again when it has learnt more.
 */
#pragma once

#include "model/reading.h"
#include "model/redact_text.h"

/* Adds the names and numbers that identify the machine, its parts and its users. */
void secrets_add_machine(Secrets secrets, const Machine *machine);
/* Removes the identifying fields, and the secrets from every text that may quote them. */
void machine_redact_among(Machine *machine, Secrets secrets);
/* The same, for a machine that quotes no other. */
void machine_redact(Machine *machine);
/* For a machine that is being watched; `activity` is by device. */
void machine_redact_watched(Machine *machine, Activity *activity, HistoryList *history);
