/* What a check has proven, and what it has not. */
#include "ui/report/sections.h"

void add_coverage(Document *document, const Machine *machine)
{
    static const Role roles[] = {[PROOF_UNPROVEN] = ROLE_WARNING,
                                 [PROOF_PROVEN] = ROLE_GOOD,
                                 [PROOF_FAULTY] = ROLE_CRITICAL};
    if (machine->proof_count == 0)
        return;
    document_add(document, BLOCK_HEADING, machine->simulated ? "Coverage, simulated" : "Coverage");
    Block *table =
        document_add_table(document, (const char *[]){"what", "devices", "state", "why", NULL});
    for (const Proof *proof = machine->proofs; proof < machine->proofs + machine->proof_count;
         proof++) {
        block_add(table, ROLE_TEXT, claim_title(proof->what));
        block_add(table, ROLE_TEXT, machine_set_text(machine, proof->devices));
        block_add(table, proof->left_out ? ROLE_MUTED : roles[proof->state],
                  proof_state_names[proof->state]);
        block_add(table, ROLE_TEXT, proof->reason);
    }
}
