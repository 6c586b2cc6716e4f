/* The least that a program needs on a Cortex-M under an emulator or a debugger. */
#ifndef BOARD_H
#define BOARD_H

/* Writes to the host's console, through semihosting. */
void board_print(const char *text);

#endif
