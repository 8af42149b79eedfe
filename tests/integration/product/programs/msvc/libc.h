/* Stands in for the C library's headers of the Windows SDK. It declares what the programs here take from msvcrt.dll. */
#pragma once
#include <stddef.h>

typedef struct { void *opaque[6]; } FILE;
typedef long clock_t;
#define CLOCKS_PER_SEC 1000
#define EOF (-1)
#define stderr (__iob_func() + 2)

FILE *__iob_func(void);
void *calloc(size_t count, size_t bytes);
clock_t clock(void);
void exit(int status);
int fclose(FILE *file);
FILE *fopen(const char *path, const char *mode);
int fprintf(FILE *file, const char *format, ...);
void free(void *memory);
int getc(FILE *file);
int printf(const char *format, ...);
int putchar(int character);
