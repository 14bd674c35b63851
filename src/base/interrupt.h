/* Ctrl-C, termination and hang-up, turned into a flag that loops can check. */
#pragma once

void interrupt_catch(void);
/* The signal that asked for the program to end, or 0. */
int interrupt_signal(void);
/*
 * Takes it for a hang-up when nobody is left to read the output. That is the only sign of a dropped
 * ssh connection that had no terminal.
 */
void interrupt_if_unheard(void);
void interrupt_forget(void);
/* If a signal was caught, dies of it, so that a calling script stops too. */
void interrupt_reraise(void);
