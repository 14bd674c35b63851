/* A process that stands between this one and a launcher, and clears up after both. */
#pragma once

/*
 * For a child that was just forked and leads its own group. It becomes the guard, and the call
 * returns in a new child of it. The guard closes `channel`, and exits as that child does.
 */
void fork_under_guard(const int channel[2]);
