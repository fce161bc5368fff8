package dev.blindfold.compatibility.applications;

import static org.assertj.core.api.Assertions.assertThat;

import dev.blindfold.testkit.Stack;
import java.io.IOException;
import org.junit.jupiter.api.Test;

class TypeOrmIT {
    private final Application application = Application.named("typeorm");

    @Test
    void synchronizesFindsNoChangeAndQueries() throws IOException {
        try (Stack stack = application.start()) {
            assertThat(application.same(stack, "node", "target/main.js"))
                    .contains("pending changes: none", "Cyril Hush", "23505");
        }
    }
}
