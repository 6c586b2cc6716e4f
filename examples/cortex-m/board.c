#include "board.h"

#include <stdint.h>

enum {
    SEMIHOSTING_WRITE = 0x04,
    SEMIHOSTING_EXIT = 0x18,
    EXIT_DONE = 0x20026,
    EXIT_FAULT = 0x20023
};

/* From board.ld. */
extern uint32_t data_source[], data_start[], data_end[], zeros_end[], stack_top[];
int main(void);

static void board_call(uint32_t operation, uintptr_t argument) {
    register uint32_t r0 __asm__("r0") = operation;
    register uintptr_t r1 __asm__("r1") = argument;
    __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
}

void board_print(const char *text) {
    board_call(SEMIHOSTING_WRITE, (uintptr_t)text);
}

static void board_fault(void) {
    board_call(SEMIHOSTING_EXIT, EXIT_FAULT);
}

void board_reset(void) {
    const uint32_t *source = data_source;
    for (uint32_t *word = data_start; word < zeros_end; word++)
        *word = word < data_end ? *source++ : 0;
#ifdef __ARM_FP
    *(volatile uint32_t *)0xE000ED88 |= 0xFu << 20; /* Turns the floating-point unit on. */
    __asm__ volatile("dsb\n isb");
#endif
    board_call(SEMIHOSTING_EXIT, main() == 0 ? EXIT_DONE : EXIT_FAULT);
}

__attribute__((section(".vectors"), used)) static const struct {
    uint32_t *stack;
    void (*handlers[3])(void);
} vectors = {stack_top, {board_reset, board_fault, board_fault}};
