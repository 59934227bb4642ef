// Stands in for the FPGA drivers' programming ioctl, once preloaded. It refuses what the kernel refuses, and loads an
// image into the simulated machine that the engine's node belongs to.
//
// A simulated image is an AFU ID, a word that says how the hardware takes it, any filler, and "end".
#define _GNU_SOURCE
#include <errno.h>
#include <glob.h>
#include <linux/fpga-dfl.h>
#include <linux/ioctl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

// Intel's older driver has no header on the system.
#define OPAE_FME_PORT_PR _IO(0xB5, 0x80)
struct opae_fme_port_pr {
  __u32 argsz, flags, port_id, buffer_size;
  __u64 buffer_address, status;
};

#define AFU_ID_LENGTH 32
#define PATH_BYTES 4096

static int refuse(int reason) {
  errno = reason;
  return -1;
}

static int find_port(const char *root, const char *engine, unsigned wanted, char *directory) {
  char pattern[2 * PATH_BYTES];
  glob_t found;
  int matched = 0;
  snprintf(pattern, sizeof pattern, "%s/sys/bus/platform/devices/%s/../*-port.*/id", root, engine);
  if (glob(pattern, 0, NULL, &found) != 0) return 0;
  for (size_t index = 0; index < found.gl_pathc && !matched; index++) {
    unsigned id;
    FILE *file = fopen(found.gl_pathv[index], "r");
    matched = fscanf(file, "%u", &id) == 1 && id == wanted;
    fclose(file);
    *strrchr(found.gl_pathv[index], '/') = '\0';
    snprintf(directory, PATH_BYTES, "%s", found.gl_pathv[index]);
  }
  globfree(&found);
  return matched;
}

static const char *in(const char *directory, const char *name) {
  static char path[2 * PATH_BYTES];
  snprintf(path, sizeof path, "%s/%s", directory, name);
  return path;
}

static void append_id(const char *path, const char *id) {
  FILE *file = fopen(path, "a");
  fprintf(file, "%.*s\n", AFU_ID_LENGTH, id);
  fclose(file);
}

static int program(const char *root, const char *engine, unsigned port_id, __u64 address, __u32 size) {
  const char *image = (const char *)(unsigned long)address;
  char port[PATH_BYTES];
  if (!find_port(root, engine, port_id, port)) return refuse(EINVAL);
  if (size < AFU_ID_LENGTH + 8 || memcmp(image + size - 3, "end", 3) != 0) return refuse(EIO);

  const char *manner = image + AFU_ID_LENGTH + 1;
  if (strncmp(manner, "fail", 4) == 0) return refuse(EIO);
  if (strncmp(manner, "crash", 5) == 0) raise(SIGKILL);
  // The port is disabled meanwhile, and has no ID to read. A test can hold it there.
  unlink(in(port, "afu_id"));
  while (access(in(port, "stalled"), F_OK) == 0) usleep(10000);
  append_id(in(port, "programmed"), image);
  append_id(in(port, "afu_id"), image);
  return 0;
}

int ioctl(int descriptor, unsigned long request, ...) {
  va_list arguments;
  va_start(arguments, request);
  void *argument = va_arg(arguments, void *);
  va_end(arguments);
  if (request != DFL_FPGA_FME_PORT_PR && request != OPAE_FME_PORT_PR)
    return syscall(SYS_ioctl, descriptor, request, argument);

  char link[64], root[PATH_BYTES] = "";
  snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
  if (readlink(link, root, sizeof root - 1) < 0) return refuse(EBADF);
  char *engine = strrchr(root, '/') + 1;
  *(engine - strlen("/dev/")) = '\0';

  if (request == DFL_FPGA_FME_PORT_PR && strstr(engine, "dfl-fme.")) {
    struct dfl_fpga_fme_port_pr *job = argument;
    if (job->argsz < sizeof *job || job->flags) return refuse(EINVAL);
    return program(root, engine, job->port_id, job->buffer_address, job->buffer_size);
  }
  if (request == OPAE_FME_PORT_PR && strstr(engine, "intel-fpga-fme.")) {
    struct opae_fme_port_pr *job = argument;
    if (job->argsz < sizeof *job || job->flags) return refuse(EINVAL);
    int result = program(root, engine, job->port_id, job->buffer_address, job->buffer_size);
    if (result != 0 && errno == EIO) job->status = 0x2;
    return result;
  }
  return refuse(ENOTTY);
}
