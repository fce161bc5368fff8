package dev.blindfold.client.sample;

import java.util.List;

/** A sample query, and the encrypted column that PostgreSQL works on to answer it. */
record Question(String title, String table, String column, String sql) {
    static final List<Question> ALL = List.of(
            new Question(
                    "Equality",
                    "staff",
                    "email",
                    "SELECT id, email, salary FROM staff WHERE email = 'employee42@example.com'"),
            new Question(
                    "Look-up", "staff", "account", "SELECT id, account FROM staff WHERE account = 'XX1034832655942'"),
            new Question(
                    "Range",
                    "staff",
                    "salary",
                    "SELECT id, salary FROM staff WHERE salary BETWEEN 90000 AND 91000 ORDER BY salary LIMIT 3"),
            new Question(
                    "Keyword search",
                    "staff",
                    "notes",
                    "SELECT id, notes FROM staff WHERE blindfold.has_words(notes, 'welsh chess') ORDER BY id LIMIT 3"),
            new Question(
                    "Sum",
                    "staff",
                    "salary",
                    "SELECT department, sum(salary) FROM staff GROUP BY department ORDER BY department"),
            new Question(
                    "Product",
                    "returns",
                    "factor",
                    "SELECT fund, blindfold.product(factor) FROM returns WHERE id <= 18 GROUP BY fund ORDER BY fund"));
}
