// Streams a boot image and then pictures from standard input through rin_network, with no stalls.
//
//   simulator BOOT_BYTES PICTURE_BYTES PATIENCE [PROBE_FILE [WAVE_FILE]]
//
// For each picture it writes the scores as int16, then six uint64: the result, the cycle in which
// that was offered, and how many cycles each of the four stages has been busy so far.
// PROBE_FILE is uint16: the channels in a row, then a row for each cycle in which any is valid.
#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "Vtop.h"
#if VM_TRACE
#include "verilated_vcd_c.h"
#endif

static int fail(const char* cause) {
    fputs(cause, stderr);
    return 1;
}

int main(int argc, char** argv) {
    const uint64_t picture_bytes = atoll(argv[2]), patience = atoll(argv[3]);
    FILE* probes = argc > 4 ? fopen(argv[4], "wb") : nullptr;
    Verilated::traceEverOn(VM_TRACE);
    Vtop core;
    uint16_t probe[sizeof core.probe / 2];
    const uint16_t channels = sizeof probe / 2;
    if (probes) fwrite(&channels, sizeof channels, 1, probes);
#if VM_TRACE
    VerilatedVcdC waves;
    core.trace(&waves, 99);
    waves.open(argv[5]);
    uint64_t time = 0;
#endif
    auto set_clock = [&](bool level) {
        core.clk = level;
        core.eval();
#if VM_TRACE
        waves.dump(time += 5000);
#endif
    };
    core.rst = 1;
    set_clock(0);
    set_clock(1);
    core.rst = 0;
    core.results___05Fready = 1;
    for (long left = atol(argv[1]); left > 0; left--) {
        core.boot___05Fvalid = 1;
        core.boot___05Fpayload = getchar();
        set_clock(0);
        set_clock(1);
    }
    core.boot___05Fvalid = 0;

    uint64_t record[6] = {}, sent = 0, answered = 0;
    int pixel = getchar();
    for (uint64_t cycle = 0; pixel != EOF || answered * picture_bytes < sent; cycle++) {
        core.pixels___05Fvalid = pixel != EOF;
        if (core.pixels___05Fready)
            core.pixels___05Fpayload = (pixel & 255) | ((sent + 1) % picture_bytes == 0) << 8;
        set_clock(0);
        if (core.collision) return fail("a memory was read while it was written");
        if (cycle - record[1] > patience) return fail("the core stopped answering");
        if (probes) {
            memcpy(probe, &core.probe, sizeof probe);
            if (*std::max_element(probe, probe + channels) >> 15)
                fwrite(probe, sizeof probe, 1, probes);
        }
        for (int stage = 0; stage < 4; stage++) record[2 + stage] += core.busy >> stage & 1;
        if (core.tap___05Fvalid) {
            const int16_t score = int16_t(core.tap___05Fscore << 4) >> 4;
            fwrite(&score, sizeof score, 1, stdout);
        }
        if (core.results___05Fvalid) {
            record[0] = core.results___05Fpayload;
            record[1] = cycle;
            fwrite(record, sizeof record, 1, stdout);
            answered++;
        }
        if (core.pixels___05Fvalid && core.pixels___05Fready) {
            sent++;
            pixel = getchar();
        }
        set_clock(1);
    }
    return probes && fclose(probes);
}
