package dev.blindfold.compatibility.applications;

import static org.assertj.core.api.Assertions.assertThat;

import dev.blindfold.testkit.Stack;
import java.io.IOException;
import org.junit.jupiter.api.Test;

class PgxIT {
    private final Application application = Application.named("pgx");

    @Test
    void copiesBatchesAndQueriesInEveryMode() throws IOException {
        try (Stack stack = application.start()) {
            assertThat(application.same(
                            stack, application.folder().resolve("target/main").toString()))
                    .contains("mode simple_protocol", "AL HUSH", "23505 rider_email_key");
        }
    }
}
