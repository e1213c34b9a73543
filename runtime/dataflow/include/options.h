/* The program's flags, under the names that natives written for Orcc use. */
#ifndef RAISE_OPTIONS_H
#define RAISE_OPTIONS_H

typedef struct {
    char *input_file;      /* -i, or null */
    char *input_directory; /* -d, or null */
    char *write_file;      /* -w, or null */
    char *yuv_file;        /* -o, or null */
    int nbLoops;           /* -l, or -1 for no limit */
    int nbFrames;          /* -f, or -1 for no limit */
    char display_flags;    /* 0 if frames are not wanted */
} options_t;

extern options_t *opt __asm__("__raise1_dpn_options");

#endif
