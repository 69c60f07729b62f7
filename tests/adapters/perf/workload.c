/* A program to profile: workload spin|contend|sleep [NAME]. It prints a line once it is set up. */
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

static volatile unsigned long sink;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

void hot_function(void) { for (int i = 0; i < 2000000; i++) sink += i; }
void cool_function(void) { for (int i = 0; i < 20000; i++) sink += i; }

/* libc may lack frame pointers, which hides its direct caller: hence two levels. */
void take(void) { pthread_mutex_lock(&mutex); }
void wait_for_the_lock(void) { take(); }
void doze(void) { usleep(5000); }
void nap(void) { doze(); }

void *contend(void *unused) {
    for (;;) {
        wait_for_the_lock();
        nap();
        pthread_mutex_unlock(&mutex);
        usleep(500);
    }
}

int main(int argc, char **argv) {
    pthread_t thread;
    int contends = !strcmp(argv[1], "contend");
    alarm(300);
    if (argc > 2) prctl(PR_SET_NAME, argv[2]);
    if (contends) pthread_create(&thread, NULL, contend, NULL);
    puts("ready");
    fflush(stdout);
    if (contends) contend(NULL);
    if (!strcmp(argv[1], "sleep")) pause();
    for (;;) {
        hot_function();
        cool_function();
        usleep(4000); /* leaves the core to other tests half of the time */
    }
}
