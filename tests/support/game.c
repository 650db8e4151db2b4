/* A small game with a main, a render and a presenting thread, and stutters planted by turns.
 *
 * It draws nothing. Its presenting thread logs each frame as MangoHud does, into the folder that
 * MANGOHUD_CONFIGFILE names. Each stutter's kind, end and length go to the file "planted" in the folder it is given.
 * Run with real-time rights and on one CPU, so that nothing else on the machine makes it stutter.
 */
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { FRAME_MS = 10, STUTTER_MS = 80, FRAMES_BETWEEN = 25, READ_BYTES = 4096, FILE_BYTES = 1 << 20 };
static const char *KINDS[] = {"compute", "read", "sleep", "program", "new thread", "stop"};
static const long long MS = 1000000;
static sem_t simulated, rendered, slot, job, job_done;
static long long start_ns;
static FILE *frames, *planted;

static long long now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_RAW, &now);
    return now.tv_sec * 1000 * MS + now.tv_nsec;
}

static int kind_of(int frame) {
    return frame / FRAMES_BETWEEN % (int)(sizeof KINDS / sizeof *KINDS);
}

static void compute(long long length_ns) {
    for (long long until_ns = now_ns() + length_ns; now_ns() < until_ns;) {}
}

static void take(sem_t *semaphore) {
    while (sem_wait(semaphore)) {}
}

static void set_priority(int priority) {
    sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){priority});
}

static void *render(void *unused) {
    prctl(PR_SET_NAME, "render");
    for (;;) {
        take(&simulated);
        compute(MS / 5);
        sem_post(&rendered);
    }
    return unused;
}

static void *present(void *unused) {
    prctl(PR_SET_NAME, "present");
    for (long long last_ns = now_ns(), frame = 1;; frame++) {
        take(&rendered);
        long long at_ns = now_ns();
        double frame_ms = (double)(at_ns - last_ns) / MS;
        fprintf(frames, "%g,%g,0,0,0,0,0,0,%lld\n", 1000 / frame_ms, frame_ms, at_ns - start_ns);
        fflush(frames);
        if (frame % FRAMES_BETWEEN == 0)
            fprintf(planted, "%s,%.6f,%g\n", KINDS[kind_of(frame)], (at_ns - start_ns) / 1e9, frame_ms);
        fflush(planted);
        last_ns = at_ns;
        sem_post(&slot);
    }
    return unused;
}

static void *work(void *unused) {
    prctl(PR_SET_NAME, "ShaderCompiler");
    for (;;) {
        take(&job);
        compute(STUTTER_MS * MS);
        sem_post(&job_done);
    }
    return unused;
}

static void *work_once(void *unused) {
    prctl(PR_SET_NAME, "pathfinder");
    compute(STUTTER_MS * MS);
    return unused;
}

/* Past the page cache, so that each read waits for the disk. */
static void read_assets(int file) {
    static char buffer[READ_BYTES] __attribute__((aligned(READ_BYTES)));
    for (long long until_ns = now_ns() + STUTTER_MS * MS; now_ns() < until_ns;)
        if (pread(file, buffer, READ_BYTES, rand() % (FILE_BYTES / READ_BYTES) * READ_BYTES) < 0) exit(2);
}

/* Another program, which takes the game's CPU or stops the game when it is told to. */
static void serve(int orders) {
    prctl(PR_SET_NAME, "indexer");
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    set_priority(60);
    for (char order; read(orders, &order, 1) == 1;) {
        if (order == 'p') {
            compute(STUTTER_MS * MS);
        } else {
            kill(getppid(), SIGSTOP);
            usleep(STUTTER_MS * 1000);
            kill(getppid(), SIGCONT);
        }
    }
    exit(0);
}

static void open_log(void) {
    char line[4096], path[4200];
    FILE *config = fopen(getenv("MANGOHUD_CONFIGFILE"), "r");
    while (fgets(line, sizeof line, config))
        if (!strncmp(line, "output_folder=", 14))
            sprintf(path, "%s/game_2026-01-01_00-00-00.csv", strtok(line + 14, "\n"));
    frames = fopen(path, "w");
    fputs("fps,frametime,cpu_load,gpu_load,cpu_temp,gpu_temp,ram_used,swap_used,elapsed\n", frames);
}

int main(int count, char **arguments) {
    int orders[2];
    if (count != 2 || chdir(arguments[1]) || pipe(orders)) return 2;
    if (!fork()) serve(orders[0]);
    int assets = open("assets", O_RDONLY | O_DIRECT);
    planted = fopen("planted", "w");
    set_priority(50);
    start_ns = now_ns();
    open_log();
    pthread_t thread;
    sem_init(&slot, 0, 2);
    sem_init(&simulated, 0, 0), sem_init(&rendered, 0, 0), sem_init(&job, 0, 0), sem_init(&job_done, 0, 0);
    pthread_create(&thread, NULL, render, NULL);
    pthread_create(&thread, NULL, present, NULL);
    pthread_create(&thread, NULL, work, NULL);
    /* It has no window to close, so it leaves with its recorder, or when that deletes its log. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    struct stat log;
    for (int frame = 1; !fstat(fileno(frames), &log) && log.st_nlink; frame++) {
        take(&slot);
        usleep(FRAME_MS * 1000);
        compute(MS / 5 + rand() % (MS / 2));
        if (frame % FRAMES_BETWEEN == 0) {
            switch (kind_of(frame)) {
            case 0: sem_post(&job), take(&job_done); break;
            case 1: read_assets(assets); break;
            case 2: usleep(STUTTER_MS * 1000); break;
            case 4: pthread_create(&thread, NULL, work_once, NULL), pthread_join(thread, NULL); break;
            default: if (write(orders[1], KINDS[kind_of(frame)], 1) != 1) return 2;
            }
        }
        sem_post(&simulated);
    }
}
