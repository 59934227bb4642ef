// Stands in for Intel's HLML. It answers from the folder `serials` beside the library: one file for each card,
// named by its PCI address. The signatures and status codes are those of hlml.h.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SUCCESS = 0, UNINITIALIZED = 1, INVALID_ARGUMENT = 2, NOT_FOUND = 6 };

static char folder[PATH_MAX / 2];

int hlml_init(void) {
  Dl_info self;
  dladdr(folder, &self);
  int length = strrchr(self.dli_fname, '/') - self.dli_fname;
  snprintf(folder, sizeof folder, "%.*s/serials", length, self.dli_fname);
  return SUCCESS;
}

int hlml_shutdown(void) {
  folder[0] = '\0';
  return SUCCESS;
}

int hlml_device_get_handle_by_pci_bus_id(const char *address, void **device) {
  if (!folder[0]) return UNINITIALIZED;
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/%s", folder, address);
  *device = fopen(path, "r");
  return *device ? SUCCESS : NOT_FOUND;
}

int hlml_device_get_serial(void *device, char *serial, unsigned int length) {
  if (!fgets(serial, length, device)) return INVALID_ARGUMENT;
  serial[strcspn(serial, "\n")] = '\0';
  if (strcmp(serial, "crash") == 0) abort();
  return SUCCESS;
}
