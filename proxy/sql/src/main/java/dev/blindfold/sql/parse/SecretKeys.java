package dev.blindfold.sql.parse;

import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * What is secret in a JSON document that is not so as a whole.
 *
 * @param fields the names of the fields that are, at any depth
 * @param containers the names of the fields that hold one of those
 */
public record SecretKeys(Set<String> fields, Set<String> containers) {
    public SecretKeys {
        fields = Set.copyOf(fields);
        containers = Set.copyOf(containers);
    }

    public SecretKeys and(SecretKeys other) {
        return new SecretKeys(union(fields, other.fields), union(containers, other.containers));
    }

    private static Set<String> union(Set<String> one, Set<String> other) {
        return Stream.concat(one.stream(), other.stream()).collect(Collectors.toSet());
    }
}
