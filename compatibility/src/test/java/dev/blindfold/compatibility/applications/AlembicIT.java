package dev.blindfold.compatibility.applications;

import static org.assertj.core.api.Assertions.assertThat;

import dev.blindfold.testkit.Stack;
import java.io.IOException;
import org.junit.jupiter.api.Test;

class AlembicIT {
    private final Application application = Application.named("alembic");

    @Test
    void migratesFindsNoChangeAndQueries() throws IOException {
        try (Stack stack = application.start()) {
            assertThat(application.same(stack, Application.PYTHON, "main.py"))
                    .contains("No new upgrade operations detected.", "Bob Hush", "UniqueViolation", "CheckViolation");
        }
    }
}
