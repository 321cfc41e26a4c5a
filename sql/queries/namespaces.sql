-- name: find
SELECT id FROM stash.namespaces WHERE slug = :slug;

-- name: add_missing
INSERT INTO stash.namespaces (slug)
SELECT wanted FROM unnest(:slugs::text[]) AS wanted
WHERE NOT EXISTS (SELECT FROM stash.namespaces WHERE slug = wanted)
ON CONFLICT DO NOTHING
RETURNING slug;

-- name: covered
SELECT ARRAY(
    SELECT stash.covered(:paths)
    UNION
    SELECT id FROM stash.namespaces WHERE slug = ANY (:alone)
);

-- name: covered_without_users
SELECT ARRAY(
    SELECT stash.covered_without_users(:paths)
    UNION
    SELECT id FROM stash.namespaces WHERE slug = ANY (:alone)
);

-- name: of_user
SELECT slug FROM stash.namespaces
WHERE id IN (SELECT stash.covered(:paths)) AND right(slug, length(:ending::text)) = :ending
ORDER BY slug DESC;

-- name: spellings
SELECT slug, spelling, in_any_case FROM stash.namespaces WHERE slug = ANY (:slugs);

-- name: note_spellings
UPDATE stash.namespaces n SET spelling = given.spelling
FROM unnest(:slugs::text[], :spellings::text[]) AS given (slug, spelling)
WHERE n.slug = given.slug AND n.spelling IS NULL;

-- name: describe
UPDATE stash.namespaces
SET name = coalesce(:name, name), description = coalesce(:description, description)
WHERE id = :namespace_id;

-- name: page
SELECT id, slug, name, description, created_at
FROM stash.namespaces
WHERE id = ANY (:namespace_ids)
ORDER BY slug
LIMIT :limit OFFSET :offset;

-- name: hold
-- Writers wait here, so that nothing is acknowledged into a namespace that is being erased.
SELECT FROM stash.namespaces WHERE id = :namespace_id FOR UPDATE;

-- name: empty
WITH erased AS (DELETE FROM stash.records WHERE namespace_id = :namespace_id RETURNING id),
     unread AS (DELETE FROM stash.arrivals WHERE namespace_id = :namespace_id),
     unfocused AS (DELETE FROM stash.contexts WHERE namespace_id = :namespace_id)
SELECT count(*) FROM erased;

-- name: drop
WITH inherited AS (
    UPDATE stash.history SET namespace_id = :heir_id WHERE namespace_id = :namespace_id
)
DELETE FROM stash.namespaces WHERE id = :namespace_id;
