openapi: 3.0.3
info:
  title: Diorama
  version: "1"
  description: >-
    The HTTP routes of dioramad. http.md has the rules that they share, and security.md the role that each needs.
    A later release may add members to any reply.
servers:
  - url: http://127.0.0.1:7400
security: [{bearer: []}, {cookie: []}, {}]
tags:
  - {name: scenes, description: Making and changing scenes}
  - {name: reading, description: What a scene holds}
  - {name: frames, description: See rendering.md}
  - {name: assets, description: See assets.md and gltf.md}
  - {name: collaboration, description: See collaboration.md}
  - {name: history, description: See history.md}
  - {name: tokens, description: See security.md}
  - {name: testing, description: See testkit.md. Those under /v1/faults exist only with --faults}
  - {name: cluster, description: See cluster.md. A daemon that is in none answers conflict}
  - {name: daemon, description: The daemon itself}

paths:
  /v1/scenes:
    get:
      operationId: listScenes
      tags: [scenes]
      summary: List the scenes, by name
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/SceneList"}}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/scenes/{scene}:
    parameters: [{$ref: "#/components/parameters/scene"}]
    put:
      operationId: createScene
      tags: [scenes]
      summary: Create a scene, or keep it if it exists
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/SceneSettings"}}}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Scene"}}}}
        default: {$ref: "#/components/responses/Refusal"}
    get:
      operationId: getScene
      tags: [scenes]
      summary: Read a scene's settings and state
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Scene"}}}}
        default: {$ref: "#/components/responses/Refusal"}
    delete:
      operationId: deleteScene
      tags: [scenes]
      summary: Delete a scene and its history
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Deleted"}}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/scenes/{scene}/commands:
    parameters: [{$ref: "#/components/parameters/scene"}]
    post:
      operationId: apply
      tags: [scenes]
      summary: Apply one atomic batch, and wait until it is durable
      parameters:
        - $ref: "#/components/parameters/user"
        - {name: gesture, in: query, schema: {type: integer}, description: "Batches with the same number are one step to undo"}
        - {name: transient, in: query, schema: {type: boolean}, description: "Only set properties, with no record in the history"}
      requestBody:
        required: true
        content:
          application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Command"}}}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Receipt"}}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/scenes/{scene}/step:
    parameters: [{$ref: "#/components/parameters/scene"}]
    post:
      operationId: step
      tags: [scenes]
      summary: Run ticks on a manual or paused scene
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Step"}}}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Revision"}}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/scenes/{scene}/nodes:
    parameters: [{$ref: "#/components/parameters/scene"}]
    get:
      operationId: listNodes
      tags: [reading]
      summary: Read every node but the root, parents first
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/NodeList"}}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/scenes/{scene}/nodes/{node}:
    parameters: [{$ref: "#/components/parameters/scene"}, {$ref: "#/components/parameters/node"}]
    get:
      operationId: getNode
      tags: [reading]
      summary: Read one node
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Node"}}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/scenes/{scene}/draw-order:
    parameters: [{$ref: "#/components/parameters/scene"}]
    get:
      operationId: getDrawOrder
      tags: [reading]
      summary: List the visible nodes in the order of drawing
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/DrawOrder"}}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/scenes/{scene}/clips:
    parameters: [{$ref: "#/components/parameters/scene"}]
    get:
      operationId: listClips
      tags: [reading]
      summary: List the clips
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/ClipList"}}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/scenes/{scene}/stats:
    parameters: [{$ref: "#/components/parameters/scene"}]
    get:
      operationId: getStats
      tags: [reading]
      summary: Measure what the visible nodes draw
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Stats"}}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/scenes/{scene}/query:
    parameters: [{$ref: "#/components/parameters/scene"}]
    post:
      operationId: query
      tags: [reading]
      summary: Find what rays meet first, and what touches a box
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Query"}}}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/QueryResult"}}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/scenes/{scene}/convert:
    parameters: [{$ref: "#/components/parameters/scene"}]
    get:
      operationId: convert
      tags: [reading]
      summary: Convert a point from one node's space to another's
      parameters:
        - {name: point, in: query, required: true, schema: {type: string}, description: "X,Y,Z"}
        - {name: from, in: query, schema: {type: string}, description: "A node. By default, the root"}
        - {name: to, in: query, schema: {type: string}, description: "A node. By default, the root"}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Point"}}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/scenes/{scene}/hash:
    parameters: [{$ref: "#/components/parameters/scene"}]
    get:
      operationId: getHash
      tags: [testing]
      summary: Hash a view, to compare it with a replica
      parameters:
        - {name: roots, in: query, schema: {type: string}, description: "Nodes, with commas between them"}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/ViewHash"}}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/scenes/{scene}/frame:
    parameters: [{$ref: "#/components/parameters/scene"}]
    get:
      operationId: getFrame
      tags: [frames]
      summary: Draw a frame
      parameters:
        - {name: output, in: query, schema: {type: string, enum: [color, depth, ids, normals], default: color}}
        - {name: format, in: query, schema: {type: string, enum: [png, jpeg, npy, raw]}}
        - {name: at_least, in: query, schema: {type: integer}, description: "The oldest revision that will do"}
        - $ref: "#/components/parameters/camera"
        - $ref: "#/components/parameters/position"
        - $ref: "#/components/parameters/target"
        - $ref: "#/components/parameters/up"
        - $ref: "#/components/parameters/orientation"
        - $ref: "#/components/parameters/fov_y"
        - $ref: "#/components/parameters/view_height"
        - $ref: "#/components/parameters/intrinsics"
        - $ref: "#/components/parameters/near"
        - $ref: "#/components/parameters/far"
        - $ref: "#/components/parameters/width"
        - $ref: "#/components/parameters/height"
        - $ref: "#/components/parameters/samples"
        - $ref: "#/components/parameters/background"
        - $ref: "#/components/parameters/exposure"
        - $ref: "#/components/parameters/environment"
        - $ref: "#/components/parameters/shadows"
        - $ref: "#/components/parameters/tone_mapping"
        - $ref: "#/components/parameters/jpeg_quality"
      responses:
        "200":
          description: OK
          headers:
            Diorama-Revision: {schema: {type: integer}}
            Diorama-Size: {schema: {type: string, description: JSON}}
            Diorama-Camera-To-World: {schema: {type: string, description: JSON}}
            Diorama-Projection: {schema: {type: string, description: JSON}}
            Diorama-Intrinsics: {schema: {type: string, description: JSON}}
          content:
            image/png: {schema: {type: string, format: binary}}
            image/jpeg: {schema: {type: string, format: binary}}
            application/octet-stream: {schema: {type: string, format: binary}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/scenes/{scene}/mjpeg:
    parameters: [{$ref: "#/components/parameters/scene"}]
    get:
      operationId: watchFrames
      tags: [frames]
      summary: Stream a JPEG for each change
      parameters:
        - {name: rate, in: query, schema: {type: number, default: 30}}
        - $ref: "#/components/parameters/camera"
        - $ref: "#/components/parameters/position"
        - $ref: "#/components/parameters/target"
        - $ref: "#/components/parameters/up"
        - $ref: "#/components/parameters/orientation"
        - $ref: "#/components/parameters/fov_y"
        - $ref: "#/components/parameters/view_height"
        - $ref: "#/components/parameters/intrinsics"
        - $ref: "#/components/parameters/near"
        - $ref: "#/components/parameters/far"
        - $ref: "#/components/parameters/width"
        - $ref: "#/components/parameters/height"
        - $ref: "#/components/parameters/samples"
        - $ref: "#/components/parameters/background"
        - $ref: "#/components/parameters/exposure"
        - $ref: "#/components/parameters/environment"
        - $ref: "#/components/parameters/shadows"
        - $ref: "#/components/parameters/tone_mapping"
        - $ref: "#/components/parameters/jpeg_quality"
      responses:
        "200":
          description: OK
          content: {multipart/x-mixed-replace: {schema: {type: string, format: binary}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/renderer:
    get:
      operationId: getRenderer
      tags: [frames]
      summary: List the devices that can draw
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Renderer"}}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/scenes/{scene}/import:
    parameters: [{$ref: "#/components/parameters/scene"}]
    post:
      operationId: importModel
      tags: [assets]
      summary: Add a glTF model under a new group node
      parameters:
        - {name: parent, in: query, schema: {type: string}, description: "A node"}
        - {name: name, in: query, schema: {type: string, default: model}}
        - $ref: "#/components/parameters/user"
      requestBody:
        required: true
        content:
          model/gltf-binary: {schema: {type: string, format: binary}}
          model/gltf+json: {schema: {type: string, format: binary}}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Receipt"}}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/scenes/{scene}/export:
    parameters: [{$ref: "#/components/parameters/scene"}]
    get:
      operationId: exportModel
      tags: [assets]
      summary: Write the scene, or a subtree, as a .glb
      parameters:
        - {name: node, in: query, schema: {type: string}}
      responses:
        "200":
          description: OK
          headers:
            Diorama-Revision: {schema: {type: integer}}
            Diorama-Warnings: {schema: {type: string, description: JSON}}
          content: {model/gltf-binary: {schema: {type: string, format: binary}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/assets:
    post:
      operationId: uploadAsset
      tags: [assets]
      summary: Upload an asset
      requestBody:
        required: true
        content: {application/octet-stream: {schema: {type: string, format: binary}}}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Asset"}}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/assets/{id}:
    parameters: [{name: id, in: path, required: true, schema: {type: string}}]
    put:
      operationId: putAsset
      tags: [assets]
      summary: Upload an asset that must have this id
      requestBody:
        required: true
        content: {application/octet-stream: {schema: {type: string, format: binary}}}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Asset"}}}}
        default: {$ref: "#/components/responses/Refusal"}
    get:
      operationId: downloadAsset
      tags: [assets]
      summary: Download an asset
      responses:
        "200":
          description: OK
          content:
            image/png: {schema: {type: string, format: binary}}
            image/jpeg: {schema: {type: string, format: binary}}
            application/octet-stream: {schema: {type: string, format: binary}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/assets/geometry:
    post:
      operationId: uploadGeometry
      tags: [assets]
      summary: Make a geometry asset from its fields
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/AssetFields"}}}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Asset"}}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/assets/surface:
    post:
      operationId: uploadSurface
      tags: [assets]
      summary: Make a surface asset from its fields
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/AssetFields"}}}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Asset"}}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/assets/matrices:
    post:
      operationId: uploadMatrices
      tags: [assets]
      summary: Make a matrices asset from its fields
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/AssetFields"}}}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Asset"}}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/scenes/{scene}/participants:
    parameters: [{$ref: "#/components/parameters/scene"}]
    get:
      operationId: listParticipants
      tags: [collaboration]
      summary: List those who show a presence
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/ParticipantList"}}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/scenes/{scene}/locks:
    parameters: [{$ref: "#/components/parameters/scene"}]
    get:
      operationId: listLocks
      tags: [collaboration]
      summary: List the locks
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/LockList"}}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/scenes/{scene}/locks/{node}:
    parameters: [{$ref: "#/components/parameters/scene"}, {$ref: "#/components/parameters/node"}]
    delete:
      operationId: breakLock
      tags: [collaboration]
      summary: Break the lock on a node
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/BrokenLock"}}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/scenes/{scene}/history:
    parameters: [{$ref: "#/components/parameters/scene"}]
    get:
      operationId: listHistory
      tags: [history]
      summary: List the revisions, newest first
      parameters:
        - {name: before, in: query, schema: {type: integer}}
        - {name: limit, in: query, schema: {type: integer, default: 100}}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/History"}}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/scenes/{scene}/revisions/{revision}/nodes:
    parameters:
      - {$ref: "#/components/parameters/scene"}
      - {name: revision, in: path, required: true, schema: {type: string}, description: "Or a version"}
    get:
      operationId: listPastNodes
      tags: [history]
      summary: Read the nodes as they were
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/NodeList"}}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/scenes/{scene}/versions:
    parameters: [{$ref: "#/components/parameters/scene"}]
    get:
      operationId: listVersions
      tags: [history]
      summary: List the named versions
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/VersionList"}}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/scenes/{scene}/versions/{version}:
    parameters:
      - {$ref: "#/components/parameters/scene"}
      - {name: version, in: path, required: true, schema: {type: string}}
    put:
      operationId: createVersion
      tags: [history]
      summary: Name a revision, by default the present one
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/RevisionChoice"}}}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Version"}}}}
        default: {$ref: "#/components/responses/Refusal"}
    delete:
      operationId: deleteVersion
      tags: [history]
      summary: Delete a version's name
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Deleted"}}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/scenes/{scene}/diff:
    parameters: [{$ref: "#/components/parameters/scene"}]
    get:
      operationId: diff
      tags: [history]
      summary: Compare two revisions
      parameters:
        - {name: from, in: query, required: true, schema: {type: string}, description: "A revision or a version"}
        - {name: to, in: query, schema: {type: string}, description: "By default, the present"}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Diff"}}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/scenes/{scene}/restore:
    parameters: [{$ref: "#/components/parameters/scene"}]
    post:
      operationId: restore
      tags: [history]
      summary: Bring back a revision, as a new one
      parameters:
        - $ref: "#/components/parameters/user"
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/RevisionChoice"}}}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Receipt"}}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/scenes/{scene}/fork:
    parameters: [{$ref: "#/components/parameters/scene"}]
    post:
      operationId: fork
      tags: [history]
      summary: Copy a revision into a new scene
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Fork"}}}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Scene"}}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/me:
    get:
      operationId: getCaller
      tags: [tokens]
      summary: Read the caller's rights
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Caller"}}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/tokens:
    get:
      operationId: listTokens
      tags: [tokens]
      summary: List the tokens that the caller may manage
      parameters:
        - {name: scene, in: query, schema: {type: string}}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/TokenList"}}}}
        default: {$ref: "#/components/responses/Refusal"}
    post:
      operationId: createToken
      tags: [tokens]
      summary: Make a token
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/TokenRequest"}}}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Token"}}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/tokens/{id}:
    parameters: [{name: id, in: path, required: true, schema: {$ref: "#/components/schemas/Id"}}]
    delete:
      operationId: revokeToken
      tags: [tokens]
      summary: Revoke a token
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Revoked"}}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/faults:
    get:
      operationId: getFaults
      tags: [testing]
      summary: Read the faults, and how often each has fired
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Faults"}}}}
        default: {$ref: "#/components/responses/Refusal"}
    put:
      operationId: setFaults
      tags: [testing]
      summary: Replace the faults and their seed
      parameters:
        - {name: faults, in: query, schema: {type: string}}
        - {name: seed, in: query, schema: {type: integer}}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Faults"}}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/faults/disconnect:
    post:
      operationId: disconnectAll
      tags: [testing]
      summary: Close every connection
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Faults"}}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/faults/resync:
    post:
      operationId: resyncAll
      tags: [testing]
      summary: Send every subscriber a replacing snapshot
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Faults"}}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/faults/stall:
    post:
      operationId: stall
      tags: [testing]
      summary: Hold the frames of every connection
      parameters:
        - {name: from, in: query, schema: {type: string, enum: [both, server], default: both}}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Faults"}}}}
        default: {$ref: "#/components/responses/Refusal"}
    delete:
      operationId: endStall
      tags: [testing]
      summary: Let them go
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Faults"}}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/cluster:
    get:
      operationId: getCluster
      tags: [cluster]
      summary: List the members, and the scenes of each
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Cluster"}}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/cluster/drain:
    post:
      operationId: drain
      tags: [cluster]
      summary: Hand this daemon's scenes to the other members
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Drained"}}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1:
    get:
      operationId: getIndex
      tags: [daemon]
      summary: Read the version and the list of routes
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Index"}}}}
        default: {$ref: "#/components/responses/Refusal"}
  /healthz:
    get:
      operationId: getHealth
      tags: [daemon]
      summary: Learn whether the daemon serves
      security: []
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Health"}}}}
        default: {$ref: "#/components/responses/Refusal"}
  /readyz:
    get:
      operationId: getReadiness
      tags: [daemon]
      summary: Learn whether the daemon should be sent clients
      security: []
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Health"}}}}
        default: {$ref: "#/components/responses/Refusal"}
  /metrics:
    get:
      operationId: getMetrics
      tags: [daemon]
      summary: Read the metrics, in Prometheus's format
      responses:
        "200":
          description: OK
          content: {text/plain: {schema: {type: string}}}
        default: {$ref: "#/components/responses/Refusal"}
  /:
    get:
      operationId: getEditor
      tags: [daemon]
      summary: Fetch the editor's page
      security: []
      responses:
        "200":
          description: OK
          content: {text/html: {schema: {type: string}}}
        default: {$ref: "#/components/responses/Refusal"}
  /editor/{file}:
    parameters: [{name: file, in: path, required: true, schema: {type: string}}]
    get:
      operationId: getEditorFile
      tags: [daemon]
      summary: Fetch a file of the editor
      security: []
      responses:
        "200":
          description: OK
          content: {"*/*": {schema: {type: string, format: binary}}}
        default: {$ref: "#/components/responses/Refusal"}

components:
  securitySchemes:
    bearer: {type: http, scheme: bearer}
    cookie: {type: apiKey, in: cookie, name: diorama_token}

  responses:
    Refusal:
      description: A refusal. With a 4xx status, nothing has changed
      content: {application/json: {schema: {$ref: "#/components/schemas/Refusal"}}}

  parameters:
    scene: {name: scene, in: path, required: true, schema: {type: string}}
    node: {name: node, in: path, required: true, schema: {type: string}, description: "An id, a name or a path"}
    user: {name: user, in: query, schema: {type: string}, description: "The author, unless a token names one"}
    camera: {name: camera, in: query, schema: {type: string}, description: "A node to look from"}
    position: {name: position, in: query, schema: {type: string}, description: "X,Y,Z to look from"}
    target: {name: target, in: query, schema: {type: string}, description: "X,Y,Z to look at"}
    up: {name: up, in: query, schema: {type: string}, description: "X,Y,Z"}
    orientation: {name: orientation, in: query, schema: {type: string}, description: "X,Y,Z,W"}
    fov_y: {name: fov_y, in: query, schema: {type: number}, description: "Degrees"}
    view_height: {name: view_height, in: query, schema: {type: number}, description: "For an orthographic lens"}
    intrinsics: {name: intrinsics, in: query, schema: {type: string}, description: "FX,FY,CX,CY"}
    near: {name: near, in: query, schema: {type: number}}
    far: {name: far, in: query, schema: {type: number}}
    width: {name: width, in: query, schema: {type: integer, default: 1280}}
    height: {name: height, in: query, schema: {type: integer, default: 720}}
    samples: {name: samples, in: query, schema: {type: integer, enum: [1, 4], default: 4}}
    background: {name: background, in: query, schema: {type: string}, description: "R,G,B[,A], or transparent"}
    exposure: {name: exposure, in: query, schema: {type: number}}
    environment: {name: environment, in: query, schema: {type: number}}
    shadows: {name: shadows, in: query, schema: {type: boolean}}
    tone_mapping: {name: tone_mapping, in: query, schema: {type: boolean}}
    jpeg_quality: {name: jpeg_quality, in: query, schema: {type: integer, minimum: 1, maximum: 100, default: 90}}

  schemas:
    Id: {type: integer, format: int64, minimum: 0, description: Below 2^53. The root is 0}
    NodeRef: {oneOf: [{$ref: "#/components/schemas/Id"}, {type: string}], description: "An id, a path, or a name that only one node has"}
    Vector: {type: array, items: {type: number}}
    WorldValue: {type: array, items: {type: number, nullable: true}, description: A number beyond float32 is null}
    Revision:
      type: object
      required: [revision]
      properties:
        revision: {type: integer}
    Deleted:
      type: object
      required: [deleted]
      properties:
        deleted: {type: string}
    Command:
      description: commands.md gives the fields of each op.
      type: object
      additionalProperties: true
      required: [op]
      properties:
        op:
          type: string
          enum: [create, set, ensure, destroy, reparent, clone, translate, rotate, scale, set_world, look_at,
            save_initial, reset_to_initial, create_many, set_many, destroy_many, attach, set_entity, detach,
            move_entity, run_action, stop_action, stop_all_actions, pause, resume, add_clip, remove_clip, play, stop,
            seek, add_timer, remove_timer, emit, set_clock, expect, undo, redo, tie]
        node: {$ref: "#/components/schemas/NodeRef"}
    Receipt:
      type: object
      required: [revision, created, entities, clips, timers, skipped]
      properties:
        revision: {type: integer}
        created: {type: array, items: {$ref: "#/components/schemas/Id"}}
        entities: {type: array, items: {$ref: "#/components/schemas/Id"}}
        clips: {type: array, items: {$ref: "#/components/schemas/Id"}}
        timers: {type: array, items: {$ref: "#/components/schemas/Id"}}
        skipped: {type: array, items: {$ref: "#/components/schemas/Obstacle"}}
        warnings: {type: array, items: {type: string}, description: Only of an import}
    Obstacle:
      type: object
      required: [node]
      properties:
        node: {$ref: "#/components/schemas/Id"}
        property: {type: string}
        value: {description: The present value}
        user: {type: string}
        revision: {type: integer}
    Refusal:
      type: object
      required: [error]
      properties:
        error:
          type: object
          required: [code, message]
          properties:
            code: {type: string, description: commands.md lists the codes}
            message: {type: string}
            command: {type: integer, description: The index of the command at fault}
            field: {type: string}
            obstacle: {$ref: "#/components/schemas/Obstacle"}
    SceneSettings:
      type: object
      properties:
        clock: {type: string, enum: [realtime, manual]}
        tick_rate: {type: number}
        in_memory: {type: boolean}
    Scene:
      type: object
      required: [name, clock, tick_rate, in_memory]
      properties:
        name: {type: string}
        clock: {type: string, enum: [realtime, manual]}
        tick_rate: {type: number}
        in_memory: {type: boolean}
        created: {type: boolean, description: Only in the answer to PUT}
        revision: {type: integer}
        nodes: {type: integer}
        clients: {type: integer}
        time: {type: number}
        time_scale: {type: number}
        paused: {type: boolean}
    SceneList:
      type: object
      required: [scenes]
      properties:
        scenes: {type: array, items: {$ref: "#/components/schemas/Scene"}}
    Step:
      type: object
      properties:
        dt: {type: number}
        ticks: {type: integer}
    Node:
      description: It also has each other property of commands.md that is not at its default.
      type: object
      additionalProperties: true
      required: [id, parent, name, position, orientation, scale, visible, world, world_position, world_orientation,
        world_scale]
      properties:
        id: {$ref: "#/components/schemas/Id"}
        parent: {$ref: "#/components/schemas/Id"}
        name: {type: string}
        position: {$ref: "#/components/schemas/Vector"}
        orientation: {$ref: "#/components/schemas/Vector"}
        scale: {$ref: "#/components/schemas/Vector"}
        visible: {type: boolean}
        metadata: {type: object, additionalProperties: true}
        entities: {type: array, items: {$ref: "#/components/schemas/Entity"}}
        world: {$ref: "#/components/schemas/WorldValue"}
        world_position: {$ref: "#/components/schemas/WorldValue"}
        world_orientation: {$ref: "#/components/schemas/WorldValue"}
        world_scale: {$ref: "#/components/schemas/WorldValue"}
    Entity:
      description: commands.md gives the fields of each type.
      type: object
      additionalProperties: true
      required: [id, type]
      properties:
        id: {$ref: "#/components/schemas/Id"}
        name: {type: string}
        type: {type: string, enum: [mesh, sprite, camera, light, emitter]}
    NodeList:
      type: object
      required: [revision, nodes]
      properties:
        revision: {type: integer}
        nodes: {type: array, items: {$ref: "#/components/schemas/Node"}}
    DrawOrder:
      type: object
      required: [revision, nodes]
      properties:
        revision: {type: integer}
        nodes: {type: array, items: {$ref: "#/components/schemas/Id"}}
    Clip:
      type: object
      required: [id, node, name, length, playing]
      properties:
        id: {$ref: "#/components/schemas/Id"}
        node: {$ref: "#/components/schemas/Id"}
        name: {type: string}
        length: {type: number}
        playing: {type: boolean}
    ClipList:
      type: object
      required: [clips]
      properties:
        clips: {type: array, items: {$ref: "#/components/schemas/Clip"}}
    Stats:
      type: object
      required: [revision, nodes, triangles, bounds, entities]
      properties:
        revision: {type: integer}
        nodes: {type: integer}
        triangles: {type: integer}
        bounds: {type: array, nullable: true, items: {$ref: "#/components/schemas/WorldValue"}}
        entities: {type: object, additionalProperties: {type: integer}}
    Ray:
      type: object
      required: [origin, direction]
      properties:
        origin: {$ref: "#/components/schemas/Vector"}
        direction: {$ref: "#/components/schemas/Vector"}
    Query:
      type: object
      properties:
        rays: {type: array, items: {$ref: "#/components/schemas/Ray"}}
        box:
          type: object
          required: [min, max]
          properties:
            min: {$ref: "#/components/schemas/Vector"}
            max: {$ref: "#/components/schemas/Vector"}
    Hit:
      type: object
      nullable: true
      required: [node, entity, distance, position, normal]
      properties:
        node: {$ref: "#/components/schemas/Id"}
        entity: {$ref: "#/components/schemas/Id"}
        distance: {type: number}
        position: {$ref: "#/components/schemas/Vector"}
        normal: {$ref: "#/components/schemas/Vector"}
    QueryResult:
      type: object
      required: [revision, hits, nodes]
      properties:
        revision: {type: integer}
        hits: {type: array, items: {$ref: "#/components/schemas/Hit"}}
        nodes: {type: array, items: {$ref: "#/components/schemas/Id"}}
    Point:
      type: object
      required: [revision, point]
      properties:
        revision: {type: integer}
        point: {$ref: "#/components/schemas/WorldValue"}
    ViewHash:
      type: object
      required: [revision, roots, hash]
      properties:
        revision: {type: integer}
        roots: {type: array, items: {$ref: "#/components/schemas/Id"}}
        hash: {type: string}
    Device:
      type: object
      nullable: true
      required: [index, name, software]
      properties:
        index: {type: integer}
        name: {type: string}
        software: {type: boolean}
    Renderer:
      type: object
      required: [device, devices, replicas]
      properties:
        device: {$ref: "#/components/schemas/Device"}
        devices: {type: array, items: {$ref: "#/components/schemas/Device"}}
        replicas: {type: integer}
        reason: {type: string, description: Why nothing can draw}
    Asset:
      type: object
      required: [id, kind, size]
      properties:
        id: {type: string, description: Its SHA-256}
        kind: {type: string, enum: [geometry, surface, matrices, image, file]}
        size: {type: integer}
    AssetFields: {type: object, additionalProperties: true, description: assets.md gives the fields of each kind}
    Participant:
      type: object
      required: [connection, user, presence]
      properties:
        connection: {type: integer}
        user: {type: string}
        presence: {type: object, additionalProperties: true}
    ParticipantList:
      type: object
      required: [participants]
      properties:
        participants: {type: array, items: {$ref: "#/components/schemas/Participant"}}
    Lock:
      type: object
      required: [node, connection, user, seconds_left]
      properties:
        node: {$ref: "#/components/schemas/Id"}
        connection: {type: integer}
        user: {type: string}
        seconds_left: {type: number}
    LockList:
      type: object
      required: [locks]
      properties:
        locks: {type: array, items: {$ref: "#/components/schemas/Lock"}}
    BrokenLock:
      type: object
      required: [broken]
      properties:
        broken: {$ref: "#/components/schemas/Lock"}
    HistoryEntry:
      type: object
      required: [revision, time, kind, summary, node_count, nodes, fields]
      properties:
        revision: {type: integer}
        time: {type: string, format: date-time}
        author: {type: string}
        kind: {type: string, enum: [batch, motion]}
        summary: {type: string}
        node_count: {type: integer}
        nodes: {type: array, items: {$ref: "#/components/schemas/Id"}}
        fields: {type: array, items: {type: string}}
    History:
      type: object
      required: [entries, more]
      properties:
        entries: {type: array, items: {$ref: "#/components/schemas/HistoryEntry"}}
        more: {type: boolean}
    Version:
      type: object
      required: [name, revision, time]
      properties:
        name: {type: string}
        revision: {type: integer}
        time: {type: string, format: date-time}
    VersionList:
      type: object
      required: [versions]
      properties:
        versions: {type: array, items: {$ref: "#/components/schemas/Version"}}
    RevisionChoice:
      type: object
      properties:
        revision: {oneOf: [{type: integer}, {type: string}], description: "A revision, or a version's name"}
    Fork:
      type: object
      required: [name]
      properties:
        name: {type: string}
        revision: {oneOf: [{type: integer}, {type: string}], description: "A revision, or a version's name"}
    ChangedNode:
      type: object
      required: [id, name, before, after]
      properties:
        id: {$ref: "#/components/schemas/Id"}
        name: {type: string}
        before: {type: object, additionalProperties: true}
        after: {type: object, additionalProperties: true}
    Diff:
      type: object
      required: [from, to, created, destroyed, changed]
      properties:
        from: {type: integer}
        to: {type: integer}
        created: {type: array, items: {$ref: "#/components/schemas/Node"}}
        destroyed: {type: array, items: {$ref: "#/components/schemas/Node"}}
        changed: {type: array, items: {$ref: "#/components/schemas/ChangedNode"}}
    Caller:
      type: object
      required: [tokens_needed, id, user, role, scene, subtree]
      properties:
        tokens_needed: {type: boolean}
        id: {type: integer, nullable: true}
        user: {type: string, nullable: true}
        role: {type: string, nullable: true, enum: [viewer, editor, admin, null]}
        scene: {type: string, nullable: true}
        subtree: {type: integer, nullable: true}
    TokenRequest:
      type: object
      required: [user, role]
      properties:
        user: {type: string}
        role: {type: string, enum: [viewer, editor, admin]}
        scene: {type: string}
        subtree: {$ref: "#/components/schemas/NodeRef"}
    Token:
      type: object
      required: [id, user, role, scene, subtree, created, issuer]
      properties:
        id: {$ref: "#/components/schemas/Id"}
        user: {type: string}
        role: {type: string, enum: [viewer, editor, admin]}
        scene: {type: string, nullable: true}
        subtree: {type: integer, nullable: true}
        created: {type: string, format: date-time}
        issuer: {type: integer, nullable: true}
        token: {type: string, description: Shown only as it is made}
    TokenList:
      type: object
      required: [tokens]
      properties:
        tokens: {type: array, items: {$ref: "#/components/schemas/Token"}}
    Revoked:
      type: object
      required: [revoked]
      properties:
        revoked: {$ref: "#/components/schemas/Id"}
    Faults:
      type: object
      required: [faults, seed, fired]
      properties:
        faults: {type: string}
        seed: {type: integer}
        fired: {type: object, additionalProperties: {type: integer}}
    Cluster:
      type: object
      required: [self, members, orphans]
      properties:
        self: {type: integer, description: The id of the member that answers}
        members: {type: array, items: {$ref: "#/components/schemas/Member"}}
        orphans: {type: array, items: {type: string}, description: Scenes whose owner has died}
    Member:
      type: object
      required: [id, url, role, version, draining, load, scenes]
      properties:
        id: {type: integer}
        url: {type: string}
        role: {type: string, enum: [owner, relay, render]}
        version: {type: string}
        draining: {type: boolean}
        load: {type: number}
        scenes: {type: array, items: {type: string}}
    Drained:
      type: object
      required: [drained]
      properties:
        drained: {type: integer, description: The member's id}
    Index:
      type: object
      required: [name, version, websocket, routes]
      properties:
        name: {type: string}
        version: {type: string}
        websocket: {type: string, description: The path that takes the binary protocol}
        routes: {type: array, items: {type: string}}
    Health:
      type: object
      required: [status]
      properties:
        status: {type: string}
