/* A file system whose every byte is kept, encrypted, in PostgreSQL behind a Blindfold proxy. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "database.h"
#include "operations.h"
#include "schema.h"
#include "upkeep.h"
#include "words.h"

#define EXIT_USAGE 2

static int usage(FILE *out, int status) {
    fputs("Usage: blindfold-fs URI MOUNTPOINT [-f] [-o OPTION,...]\n"
          "Mounts the file system in the database at postgresql://USER@HOST:PORT/DB, which is a Blindfold proxy.\n"
          "The password may come from PGPASSWORD or ~/.pgpass. Unmount with fusermount3 -u MOUNTPOINT.\n"
          "  -f  stay in the foreground, and log to standard error\n"
          "  -o  options of mount.fuse3, such as ro or auto_unmount\n",
          out);
    return status;
}

/* Answers the kernel's requests, one at a time, until the unmount or a signal. The upkeep runs between them. */
static bool answer(struct fuse_session *session) {
    struct pollfd kernel = {.fd = fuse_session_fd(session), .events = POLLIN};
    struct fuse_buf request = {0};
    int size = 0;

    /* The kernel may take back a request that poll has reported. */
    fcntl(kernel.fd, F_SETFL, O_NONBLOCK);
    while (!fuse_session_exited(session) && (size >= 0 || size == -EINTR || size == -EAGAIN)) {
        if (poll(&kernel, 1, upkeep_run()) > 0 && (size = fuse_session_receive_buf(session, &request)) > 0) {
            fuse_session_process_buf(session, &request);
            upkeep_note_request();
        }
    }
    free(request.mem);
    return fuse_session_exited(session);
}

/* libfuse moves to /, but each new connection reads the files that the URI and the environment name. */
static bool detach(bool foreground) {
    int folder = open(".", O_PATH | O_CLOEXEC);
    bool detached = fuse_daemonize(foreground) == 0 && (folder < 0 || fchdir(folder) == 0);

    close(folder);
    return detached;
}

static int serve(struct fuse_session *session, const struct fuse_cmdline_opts *options) {
    if (fuse_set_signal_handlers(session) != 0)
        return EXIT_FAILURE;
    int status = EXIT_FAILURE;
    if (fuse_session_mount(session, options->mountpoint) == 0) {
        if (detach(options->foreground) && answer(session))
            status = EXIT_SUCCESS;
        fuse_session_unmount(session);
    }
    fuse_remove_signal_handlers(session);
    return status;
}

int main(int count, char **words) {
    if (count == 2 && (strcmp(words[1], "--help") == 0 || strcmp(words[1], "-h") == 0))
        return usage(stdout, EXIT_SUCCESS);
    if (count < 3 || words[1][0] == '-')
        return usage(stderr, EXIT_USAGE);
    if (!words_start()) {
        fputs("blindfold-fs: the locale C.UTF-8 is missing\n", stderr);
        return EXIT_FAILURE;
    }

    char *uri = words[1];
    words[1] = words[0];
    struct fuse_args arguments = FUSE_ARGS_INIT(count - 1, words + 1);
    struct fuse_cmdline_opts options;
    if (fuse_parse_cmdline(&arguments, &options) != 0 || options.mountpoint == NULL ||
        fuse_opt_add_arg(&arguments, "-odefault_permissions,noatime") != 0)
        return usage(stderr, EXIT_USAGE);
    struct fuse_session *session = fuse_session_new(&arguments, &operations, sizeof operations, NULL);
    if (session == NULL)
        return usage(stderr, EXIT_USAGE);

    int error = database_connect(uri, schema_open);
    /* It may hold a password, which ps would go on showing. */
    explicit_bzero(uri, strlen(uri));
    int status = EXIT_FAILURE;
    if (error == 0 && upkeep_start() == 0) {
        status = serve(session, &options);
        upkeep_stop();
    }

    database_disconnect();
    fuse_session_destroy(session);
    free(options.mountpoint);
    fuse_opt_free_args(&arguments);
    return status;
}
