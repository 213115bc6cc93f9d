/* A stand-in for libnvidia-ml.so.1. FAKE_NVML is full, partial, absent or crash. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int is(const char *mode) { return !strcmp(getenv("FAKE_NVML"), mode); }

int nvmlInit_v2(void) { if (is("crash")) abort(); return is("absent") ? 9 : 0; }
int nvmlSystemGetDriverVersion(char *text, unsigned size) { snprintf(text, size, "%s", getenv("FAKE_DRIVER")); return 0; }
int nvmlDeviceGetHandleByIndex_v2(unsigned index, void **device) { *device = device; return 0; }

/* The handle is the GPU's number, which the stand-in driver repeats in its UUID. */
int nvmlDeviceGetHandleByUUID(const char *uuid, void **device) { *device = (void *)(long)(uuid[5] - '0'); return 0; }

/* Each GPU has 16,000 MiB. FAKE_TAKEN is a GPU's number and the MiB that are in use on it, as in 0:15000. */
int nvmlDeviceGetMemoryInfo(void *device, unsigned long long *memory) {
  const char *taken = getenv("FAKE_TAKEN");
  memory[0] = 16000ull << 20;
  memory[2] = taken && atoi(taken) == (long)device ? atoll(taken + 2) << 20 : 0;
  memory[1] = memory[0] - memory[2];
  return is("partial") ? 3 : 0;
}
