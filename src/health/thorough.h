/* The claims that only a thorough check, or a test that the user names, sets out to prove. */
#pragma once

#include "health/judge.h"

/* The one of them that a result bears on; CLAIM_COUNT for none. */
Claim thorough_claim(const Machine *machine, const Result *result);
/* Rules on those that the rules have left open, by how their cells ended. */
void settle_thorough_claims(const Judge *judge);
