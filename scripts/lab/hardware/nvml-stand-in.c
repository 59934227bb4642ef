// Stands in for libnvidia-ml. It is compiled against the real nvml.h, so every signature, layout and constant
// is NVIDIA's. Its answers come from the folder `state` beside the library: one folder for each GPU, named by
// its PCI address, and one file for each fact. A fact without a file is not supported.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <glob.h>
#include <libgen.h>
#include <limits.h>
#include <nvml.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct nvmlDevice_st {
  char folder[64];
  int registered;
};

struct nvmlEventSet_st {
  FILE *events;
};

static char state[PATH_MAX / 2];
static struct nvmlDevice_st gpus[64], the_system = {"."};
static unsigned int gpu_count;

static const char *fact(nvmlDevice_t device, const char *name) {
  static char value[256];
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/%s/%s", state, device->folder, name);
  FILE *file = fopen(path, "r");
  if (!file) return NULL;
  if (!fgets(value, sizeof value, file)) value[0] = '\0';
  fclose(file);
  value[strcspn(value, "\n")] = '\0';
  return value;
}

static const char *numbered_fact(nvmlDevice_t device, const char *name, unsigned int index) {
  char numbered[32];
  snprintf(numbered, sizeof numbered, "%s%u", name, index);
  return fact(device, numbered);
}

static unsigned long long number_or_zero(nvmlDevice_t device, const char *name) {
  const char *value = fact(device, name);
  return value ? strtoull(value, NULL, 10) : 0;
}

// Declares `value`, or returns the reason that there is none.
#define ASK(device, name)                                                          \
  if (number_or_zero(device, "status")) return number_or_zero(device, "status"); \
  const char *value = fact(device, name);                                          \
  if (!value) return NVML_ERROR_NOT_SUPPORTED

#define NUMBER(function, type, name)                         \
  nvmlReturn_t function(nvmlDevice_t device, type *result) { \
    ASK(device, name);                                       \
    *result = atoi(value);                                   \
    return NVML_SUCCESS;                                     \
  }

static nvmlReturn_t text(nvmlDevice_t device, const char *name, char *result, unsigned int length) {
  ASK(device, name);
  return (unsigned int)snprintf(result, length, "%s", value) < length ? NVML_SUCCESS : NVML_ERROR_INSUFFICIENT_SIZE;
}

static nvmlReturn_t parse_address(const char *address, nvmlPciInfo_t *pci) {
  memset(pci, 0, sizeof *pci);
  if (sscanf(address, "%x:%x:%x", &pci->domain, &pci->bus, &pci->device) != 3) return NVML_ERROR_INVALID_ARGUMENT;
  snprintf(pci->busId, sizeof pci->busId, NVML_DEVICE_PCI_BUS_ID_FMT, NVML_DEVICE_PCI_BUS_ID_FMT_ARGS(pci));
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlInit(void) {
  Dl_info self;
  dladdr(gpus, &self);
  snprintf(state, sizeof state, "%s/state", dirname(strdup(self.dli_fname)));

  // Each start leaves a line in the file `starts`, if a test has made one.
  if (fact(&the_system, "starts")) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/starts", state);
    FILE *starts = fopen(path, "a");
    fprintf(starts, "%d\n", getpid());
    fclose(starts);
  }
  while (fact(&the_system, "hang")) usleep(10000);
  if (fact(&the_system, "crash")) abort();

  char pattern[PATH_MAX];
  glob_t found;
  snprintf(pattern, sizeof pattern, "%s/*:*", state);
  if (glob(pattern, 0, NULL, &found) == 0) {
    for (; gpu_count < found.gl_pathc; gpu_count++) strcpy(gpus[gpu_count].folder, basename(found.gl_pathv[gpu_count]));
  }
  return number_or_zero(&the_system, "status");
}

nvmlReturn_t nvmlShutdown(void) { return NVML_SUCCESS; }

const char *nvmlErrorString(nvmlReturn_t result) {
  return result == NVML_ERROR_DRIVER_NOT_LOADED ? "Driver Not Loaded" : "Unknown Error";
}

nvmlReturn_t nvmlSystemGetDriverVersion(char *version, unsigned int length) {
  return text(&the_system, "driver", version, length);
}

nvmlReturn_t nvmlSystemGetCudaDriverVersion(int *version) {
  ASK(&the_system, "cuda");
  *version = atoi(value);
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetCount(unsigned int *count) {
  *count = gpu_count;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetHandleByIndex(unsigned int index, nvmlDevice_t *device) {
  if (index >= gpu_count) return NVML_ERROR_INVALID_ARGUMENT;
  *device = &gpus[index];
  return number_or_zero(*device, "status");
}

nvmlReturn_t nvmlDeviceGetHandleByPciBusId(const char *address, nvmlDevice_t *device) {
  for (unsigned int index = 0; index < gpu_count; index++) {
    if (strcmp(gpus[index].folder, address) == 0) return nvmlDeviceGetHandleByIndex(index, device);
  }
  return NVML_ERROR_NOT_FOUND;
}

nvmlReturn_t nvmlDeviceGetPciInfo(nvmlDevice_t device, nvmlPciInfo_t *pci) { return parse_address(device->folder, pci); }

nvmlReturn_t nvmlDeviceGetUUID(nvmlDevice_t device, char *uuid, unsigned int length) {
  return text(device, "uuid", uuid, length);
}

nvmlReturn_t nvmlDeviceGetName(nvmlDevice_t device, char *name, unsigned int length) {
  return text(device, "name", name, length);
}

NUMBER(nvmlDeviceGetMinorNumber, unsigned int, "minor")
NUMBER(nvmlDeviceGetRetiredPagesPendingStatus, nvmlEnableState_t, "retirement_pending")
NUMBER(nvmlDeviceGetGpuInstanceId, unsigned int, "gpu_instance")
NUMBER(nvmlDeviceGetComputeInstanceId, unsigned int, "compute_instance")

nvmlReturn_t nvmlDeviceGetIndex(nvmlDevice_t device, unsigned int *index) {
  *index = device - gpus;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetVirtualizationMode(nvmlDevice_t device, nvmlGpuVirtualizationMode_t *mode) {
  *mode = fact(device, "vgpu") ? NVML_GPU_VIRTUALIZATION_MODE_VGPU : NVML_GPU_VIRTUALIZATION_MODE_PASSTHROUGH;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetMemoryInfo(nvmlDevice_t device, nvmlMemory_t *memory) {
  ASK(device, "memory");
  *memory = (nvmlMemory_t){.total = strtoull(value, NULL, 10), .free = 1, .used = 2};
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetMemoryInfo_v2(nvmlDevice_t device, nvmlMemory_v2_t *memory) {
  if (memory->version != nvmlMemory_v2) return NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
  ASK(device, "memory_used");
  *memory = (nvmlMemory_v2_t){.total = 1, .reserved = 2, .free = 3, .used = strtoull(value, NULL, 10)};
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetUtilizationRates(nvmlDevice_t device, nvmlUtilization_t *rates) {
  if (number_or_zero(device, "mig")) return NVML_ERROR_NOT_SUPPORTED;
  ASK(device, "utilization");
  *rates = (nvmlUtilization_t){.gpu = atoi(value), .memory = 1};
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetTemperature(nvmlDevice_t device, nvmlTemperatureSensors_t sensor, unsigned int *celsius) {
  if (sensor != NVML_TEMPERATURE_GPU) return NVML_ERROR_INVALID_ARGUMENT;
  ASK(device, "temperature");
  *celsius = atoi(value);
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetCudaComputeCapability(nvmlDevice_t device, int *major, int *minor) {
  ASK(device, "capability");
  sscanf(value, "%d.%d", major, minor);
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetRemappedRows(nvmlDevice_t device, unsigned int *correctable, unsigned int *uncorrectable,
                                       unsigned int *pending, unsigned int *failed) {
  ASK(device, "remapping");
  *correctable = *uncorrectable = 1;
  *pending = strcmp(value, "pending") == 0;
  *failed = strcmp(value, "failed") == 0;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetFieldValues(nvmlDevice_t device, int count, nvmlFieldValue_t *fields) {
  for (nvmlFieldValue_t *field = fields; field < fields + count; field++) {
    const char *action = field->fieldId == NVML_FI_DEV_GET_GPU_RECOVERY_ACTION ? fact(device, "recovery") : NULL;
    field->nvmlReturn = action ? NVML_SUCCESS : NVML_ERROR_NOT_SUPPORTED;
    field->valueType = NVML_VALUE_TYPE_UNSIGNED_INT;
    field->value.uiVal = !action                        ? UINT_MAX
                         : strcmp(action, "reset") == 0 ? NVML_GPU_RECOVERY_ACTION_GPU_RESET
                                                        : NVML_GPU_RECOVERY_ACTION_NONE;
  }
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetGpuFabricInfo(nvmlDevice_t device, nvmlGpuFabricInfo_t *info) {
  ASK(device, "clique");
  *info = (nvmlGpuFabricInfo_t){.state = NVML_GPU_FABRIC_STATE_COMPLETED, .status = NVML_SUCCESS};
  for (int byte = 0; byte < NVML_GPU_FABRIC_UUID_LEN; byte++) sscanf(value + 2 * byte, "%2hhx", &info->clusterUuid[byte]);
  sscanf(value, "%*s %u", &info->cliqueId);
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetMigMode(nvmlDevice_t device, unsigned int *current, unsigned int *pending) {
  ASK(device, "mig");
  *current = *pending = atoi(value) ? NVML_DEVICE_MIG_ENABLE : NVML_DEVICE_MIG_DISABLE;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetMaxMigDeviceCount(nvmlDevice_t device, unsigned int *count) {
  *count = 7;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetMigDeviceHandleByIndex(nvmlDevice_t device, unsigned int index, nvmlDevice_t *instance) {
  *instance = calloc(1, sizeof **instance);
  snprintf((*instance)->folder, sizeof(*instance)->folder, "%.32s/mig%u", device->folder, index);
  return fact(*instance, "gpu_instance") ? NVML_SUCCESS : NVML_ERROR_NOT_FOUND;
}

nvmlReturn_t nvmlDeviceGetAttributes(nvmlDevice_t instance, nvmlDeviceAttributes_t *attributes) {
  *attributes = (nvmlDeviceAttributes_t){.multiprocessorCount = number_or_zero(instance, "multiprocessors"),
                                         .memorySizeMB = number_or_zero(instance, "memory_mib"),
                                         .gpuInstanceSliceCount = number_or_zero(instance, "gi_slices"),
                                         .computeInstanceSliceCount = number_or_zero(instance, "ci_slices"),
                                         .sharedCopyEngineCount = number_or_zero(instance, "copy"),
                                         .sharedDecoderCount = number_or_zero(instance, "decoder"),
                                         .sharedEncoderCount = number_or_zero(instance, "encoder"),
                                         .sharedJpegCount = number_or_zero(instance, "jpeg"),
                                         .sharedOfaCount = number_or_zero(instance, "ofa")};
  return NVML_SUCCESS;
}

// A GPU instance's handle is that of its first MIG device.
nvmlReturn_t nvmlDeviceGetGpuInstanceById(nvmlDevice_t device, unsigned int id, nvmlGpuInstance_t *found) {
  nvmlDevice_t instance;
  for (unsigned int index = 0; index < 7; index++) {
    if (nvmlDeviceGetMigDeviceHandleByIndex(device, index, &instance) != NVML_SUCCESS) continue;
    *found = (nvmlGpuInstance_t)instance;
    if (number_or_zero(instance, "gpu_instance") == id) return NVML_SUCCESS;
  }
  return NVML_ERROR_NOT_FOUND;
}

// A profile's ID is its place here, by the name in the file `profile`, and so differs from its number in nvml.h.
#define PROFILE(name) {#name, NVML_GPU_INSTANCE_PROFILE_##name}
static const struct {
  const char *name;
  unsigned int number;
} profiles[] = {PROFILE(7_SLICE),        PROFILE(4_SLICE),       PROFILE(3_SLICE),       PROFILE(2_SLICE),
                PROFILE(1_SLICE),        PROFILE(1_SLICE_REV1),  PROFILE(2_SLICE_REV1),  PROFILE(1_SLICE_REV2),
                PROFILE(1_SLICE_GFX),    PROFILE(2_SLICE_GFX),   PROFILE(4_SLICE_GFX),   PROFILE(1_SLICE_NO_ME),
                PROFILE(2_SLICE_NO_ME),  PROFILE(1_SLICE_ALL_ME), PROFILE(2_SLICE_ALL_ME)};
#define PROFILE_COUNT (sizeof profiles / sizeof *profiles)

nvmlReturn_t nvmlGpuInstanceGetInfo(nvmlGpuInstance_t instance, nvmlGpuInstanceInfo_t *info) {
  ASK((nvmlDevice_t)instance, "profile");
  for (unsigned int id = 0; id < PROFILE_COUNT; id++) {
    *info = (nvmlGpuInstanceInfo_t){.id = UINT_MAX, .profileId = id};
    if (strcmp(profiles[id].name, value) == 0) return NVML_SUCCESS;
  }
  return NVML_ERROR_UNKNOWN;
}

nvmlReturn_t nvmlDeviceGetGpuInstanceProfileInfo(nvmlDevice_t device, unsigned int number,
                                                 nvmlGpuInstanceProfileInfo_t *info) {
  if (number >= NVML_GPU_INSTANCE_PROFILE_COUNT) return NVML_ERROR_INVALID_ARGUMENT;
  for (unsigned int id = 0; id < PROFILE_COUNT; id++) {
    *info = (nvmlGpuInstanceProfileInfo_t){.id = id};
    if (profiles[id].number == number) return NVML_SUCCESS;
  }
  return NVML_ERROR_NOT_SUPPORTED;
}

nvmlReturn_t nvmlDeviceGetNvLinkState(nvmlDevice_t device, unsigned int link, nvmlEnableState_t *active) {
  if (link >= NVML_NVLINK_MAX_LINKS) return NVML_ERROR_INVALID_ARGUMENT;
  *active = numbered_fact(device, "nvlink", link) ? NVML_FEATURE_ENABLED : NVML_FEATURE_DISABLED;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetNvLinkRemoteDeviceType(nvmlDevice_t device, unsigned int link, nvmlIntNvLinkDeviceType_t *type) {
  const char *end = numbered_fact(device, "nvlink", link);
  if (!end) return NVML_ERROR_NOT_SUPPORTED;
  *type = strcmp(end, "switch") == 0 ? NVML_NVLINK_DEVICE_TYPE_SWITCH : NVML_NVLINK_DEVICE_TYPE_GPU;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetNvLinkRemotePciInfo(nvmlDevice_t device, unsigned int link, nvmlPciInfo_t *pci) {
  const char *end = numbered_fact(device, "nvlink", link);
  return end ? parse_address(end, pci) : NVML_ERROR_NOT_SUPPORTED;
}

// Events are lines of "address xid [GPU instance]" added to the file `events`. The file `listening` shows that a waiter exists.
nvmlReturn_t nvmlEventSetCreate(nvmlEventSet_t *set) {
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/events", state);
  *set = malloc(sizeof **set);
  (*set)->events = fopen(path, "a+");
  if (!(*set)->events) return NVML_ERROR_NO_PERMISSION;
  fseek((*set)->events, 0, SEEK_END);

  snprintf(path, sizeof path, "%s/listening", state);
  FILE *mark = fopen(path, "w");
  fprintf(mark, "%d\n", getpid());
  fclose(mark);
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceRegisterEvents(nvmlDevice_t device, unsigned long long types, nvmlEventSet_t set) {
  device->registered = (types & nvmlEventTypeXidCriticalError) != 0;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlEventSetWait(nvmlEventSet_t set, nvmlEventData_t *data, unsigned int timeout_ms) {
  for (unsigned int waited = 0; waited < timeout_ms; waited += 100) {
    char line[128], address[64];
    clearerr(set->events);
    while (fgets(line, sizeof line, set->events)) {
      data->gpuInstanceId = data->computeInstanceId = 0xFFFFFFFF;
      if (sscanf(line, "%63s %llu %u", address, &data->eventData, &data->gpuInstanceId) < 2) continue;
      data->eventType = nvmlEventTypeXidCriticalError;
      data->device = NULL;
      nvmlDeviceGetHandleByPciBusId(address, &data->device);
      if (data->device && data->device->registered) return NVML_SUCCESS;
    }
    usleep(100000);
  }
  return NVML_ERROR_TIMEOUT;
}
