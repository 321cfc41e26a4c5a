-- name: find
SELECT id FROM stash.namespaces WHERE slug = :slug;

-- name: add_missing
INSERT INTO stash.namespaces (slug)
SELECT wanted FROM unnest(:slugs::text[]) AS wanted
WHERE NOT EXISTS (SELECT FROM stash.namespaces WHERE slug = wanted)
ON CONFLICT DO NOTHING
RETURNING slug;

-- name: covered
SELECT ARRAY(SELECT stash.covered(:paths));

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
