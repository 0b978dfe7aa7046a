# One review of one commit. A service fills in the names, the two commits and the URLs, and creates the ConfigMap and
# the Secrets. Neither container gets a token that can write to the forge.
apiVersion: batch/v1
kind: Job
metadata:
  name: review-shop-7
spec:
  # A second attempt would pay for the review again.
  backoffLimit: 0
  # It also covers the image pull and the fetch. Keep it well above --timeout, so that pragent stops first.
  activeDeadlineSeconds: 900
  ttlSecondsAfterFinished: 3600
  template:
    spec:
      restartPolicy: Never
      # After SIGTERM, pragent needs up to 20 seconds to deliver what it has.
      terminationGracePeriodSeconds: 30
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1001
        runAsGroup: 1001
        seccompProfile: { type: RuntimeDefault }
      volumes:
        - { name: checkout, emptyDir: {} }
        - { name: tmp, emptyDir: {} }
        - name: inputs
          configMap:
            name: review-shop-7-inputs
            # A key cannot hold a slash, so each one is given its path.
            items:
              - { key: instructions.md, path: instructions.md }
              - { key: code-review.md, path: skills/code-review.md }
      initContainers:
        - name: fetch
          image: registry.example.com/pragent:0.1.0
          command:
            - sh
            - -euc
            - |
              # Passed in the environment, the token reaches neither .git/config nor the list of processes.
              login=$(printf '%s:%s' "$GIT_USER" "$GIT_TOKEN" | base64 -w0)
              export GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=http.extraHeader GIT_CONFIG_VALUE_0="Authorization: Basic $login"
              git init --quiet "$CHECKOUT"
              git -C "$CHECKOUT" fetch --quiet --depth=1 "$REPO_URL" "$BASE" "$HEAD"
              git -C "$CHECKOUT" checkout --quiet --detach "$HEAD"
          env:
            - &checkout { name: CHECKOUT, value: /checkout/repo }
            # The merge base, and not the tip of the target branch.
            - &base { name: BASE, value: '1111111111111111111111111111111111111111' }
            - &head { name: HEAD, value: '2222222222222222222222222222222222222222' }
            - { name: REPO_URL, value: 'https://git.example.com/acme/shop.git' }
            # GitLab takes oauth2.
            - { name: GIT_USER, value: x-access-token }
            - name: GIT_TOKEN
              valueFrom: { secretKeyRef: { name: review-shop-7-git, key: read-only-token } }
          securityContext: &locked
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: checkout, mountPath: /checkout }
      containers:
        - name: review
          image: registry.example.com/pragent:0.1.0
          command:
            - pragent
            - agent
            - --repo-path=$(CHECKOUT)
            - --base=$(BASE)
            - --head=$(HEAD)
            - --skills-dir=/in/skills
            - --instructions=/in/instructions.md
            - --scrub-instructions
            - --timeout=10m
            - --result-url=https://reviews.example.com/results/shop-7
          env:
            - *checkout
            - *base
            - *head
            - name: ANTHROPIC_API_KEY
              valueFrom: { secretKeyRef: { name: review-shop-7-agent, key: model-key } }
            - name: PRAGENT_RESULT_TOKEN
              valueFrom: { secretKeyRef: { name: review-shop-7-agent, key: result-token } }
          resources:
            requests: { cpu: 250m, memory: 256Mi }
            limits: { memory: 1Gi }
          securityContext: *locked
          volumeMounts:
            - { name: checkout, mountPath: /checkout, readOnly: true }
            - { name: inputs, mountPath: /in, readOnly: true }
            - { name: tmp, mountPath: /tmp }
