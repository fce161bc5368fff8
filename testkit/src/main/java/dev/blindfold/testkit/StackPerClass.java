package dev.blindfold.testkit;

import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Ends {@link Stack#shared} with its test class, so that no class depends on which ran before it. */
public final class StackPerClass implements AfterAllCallback {
    @Override
    public void afterAll(ExtensionContext context) {
        if (context.getEnclosingTestClasses().isEmpty()) {
            Stack.endShared();
        }
    }
}
