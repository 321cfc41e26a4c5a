-- `spelling` is the last segment as a write first gave it, where letter case could matter.
-- A namespace from before spellings were kept may have been reached by several, so takes any.
ALTER TABLE stash.namespaces
    ADD COLUMN spelling text,
    ADD COLUMN in_any_case boolean NOT NULL DEFAULT true;
ALTER TABLE stash.namespaces ALTER COLUMN in_any_case SET DEFAULT false;

-- As stash.covered, but a user's namespace counts only if a path leads into `_users` itself.
CREATE FUNCTION stash.covered_without_users(paths text[]) RETURNS SETOF bigint
LANGUAGE plpgsql STABLE PARALLEL SAFE SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off AS $$
BEGIN
    RETURN QUERY
    SELECT n.id FROM stash.namespaces n WHERE n.slug = ANY (paths)
    UNION
    SELECT n.id
    FROM unnest(paths) AS path
    JOIN stash.namespaces n ON n.slug > rtrim(path, '/') || '/' AND n.slug < rtrim(path, '/') || '0'
    WHERE strpos(substr(n.slug, length(path)), '/_users/') = 0;
END $$;
