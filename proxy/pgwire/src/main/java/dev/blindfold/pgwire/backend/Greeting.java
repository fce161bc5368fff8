package dev.blindfold.pgwire.backend;

import dev.blindfold.pgwire.message.Message;
import java.util.List;
import java.util.Map;

/**
 * What a backend says between accepting a login and its first ReadyForQuery.
 *
 * @param process the number that {@code pg_backend_pid()} returns and notifications carry
 */
public record Greeting(int process, Map<String, String> settings, List<Message> notices) {}
