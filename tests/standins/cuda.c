/* A stand-in for libcuda.so.1, told what to be by FAKE_ variables. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int number(const char *name) { return getenv(name) ? atoi(getenv(name)) : 0; }
static int is(const char *name, const char *value) { return getenv(name) && !strcmp(getenv(name), value); }

int cuDriverGetVersion(int *version) {
  *version = is("FAKE_FAULT", "stub") ? 0 : number("FAKE_API");
  return is("FAKE_FAULT", "stub") ? 34 : 0;
}

int cuInit(unsigned flags) {
  if (getenv("FAKE_LOG")) {
    FILE *log = fopen(getenv("FAKE_LOG"), "a");
    fprintf(log, "%d\n", getpid());
    fclose(log);
  }
  if (is("FAKE_FAULT", "hang")) sleep(60);
  if (is("FAKE_FAULT", "crash")) abort();
  return is("CUDA_VISIBLE_DEVICES", "") ? 100 : 0;
}

int cuDeviceGetCount(int *count) { *count = number("FAKE_COUNT"); return 0; }
int cuDeviceGet(int *device, int index) { *device = index; return 0; }

int cuDeviceGetName(char *name, int size, int device) {
  snprintf(name, size, "%s", getenv(device == 1 && getenv("FAKE_SECOND") ? "FAKE_SECOND" : "FAKE_NAME"));
  return 0;
}

int cuDeviceGetAttribute(int *value, int attribute, int device) {
  *value = attribute == 75 ? number("FAKE_CC") / 10 : number("FAKE_CC") % 10;
  return attribute == 75 || attribute == 76 ? 0 : 1;
}

/* Contexts. A second GPU, if there is one, can have another name. */
static int primary[8], current = -1, ruined;

int cuDeviceGetUuid_v2(char *uuid, int device) { memset(uuid, device, 16); return 0; }
int cuDevicePrimaryCtxRetain(void **context, int device) { primary[device] = 1; current = device; return 0; }
int cuDevicePrimaryCtxReset(int device) { primary[device] = 0; current = -1; ruined = 0; return 0; }
int cuDevicePrimaryCtxGetState(int device, int *flags, int *active) { *active = primary[device]; return 0; }
int cuCtxCreate(void **context, int flags, int device) { current = device; return 0; }
int cuCtxDestroy(void *context) { current = -1; return 0; }
int cuCtxGetCurrent(void **context) { *context = current < 0 ? NULL : &current; return 0; }
int cuCtxGetDevice(int *device) { *device = current; return current < 0 ? 201 : 0; }
int cuStreamQuery(void *stream) { return ruined; }
int cuGetErrorName(int error, const char **name) { *name = error == 710 ? "CUDA_ERROR_ASSERT" : NULL; return 0; }
void ruin_the_context(void) { ruined = 710; }
