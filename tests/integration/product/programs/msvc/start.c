/* Stands in for the start-up code of the Windows SDK. */
#include "libc.h"

int __getmainargs(int *count, char ***arguments, char ***environment, int expands_wildcards, int *new_mode);
int main(int count, char **arguments);

int _fltused;

void mainCRTStartup(void) {
  int count, new_mode = 0;
  char **arguments, **environment;
  __getmainargs(&count, &arguments, &environment, 0, &new_mode);
  exit(main(count, arguments));
}
