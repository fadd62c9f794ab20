// The dungeon of plan.json, with its scenery instanced and each knight merged into one skinned mesh.
//
//   ?arm=whole     One instanced mesh for each kind of piece, in a render bundle. The least work for the CPU.
//   ?arm=chunked   One for each kind in each chunk of rooms, so that three.js can cull them. Less work for the GPU.
import * as THREE from 'three';
import { mergeGeometries } from 'three/addons/utils/BufferGeometryUtils.js';
import { clone } from 'three/addons/utils/SkeletonUtils.js';
import { openStudio } from './studio.js';

const CHUNK_METRES = 48;
const chunked = new URLSearchParams(location.search).get('arm') === 'chunked';
const plan = await (await fetch('models/plan.json')).json();
const { renderer, scene, camera, loader, fitShadows } = await openStudio(plan.settings);
const shadowed = { castShadow: true, receiveShadow: true };

async function load(name) {
  const model = await loader.loadAsync(`models/${name}`), meshes = [];
  model.scene.updateMatrixWorld();
  model.scene.traverse((node) => node.isMesh && meshes.push(node));
  return { ...model, meshes };
}

async function addScenery() {
  const group = chunked ? new THREE.Group() : new THREE.BundleGroup(), matrix = new THREE.Matrix4();
  const chunkOf = ({ x, z }) => (chunked ? [x, z].map((metres) => Math.floor(metres / CHUNK_METRES)).join() : '');
  let material; // The kit has one.
  for (const [name, pieces] of Map.groupBy(plan.pieces, (piece) => piece.model)) {
    const { meshes } = await load(name);
    material ??= meshes[0].material;
    const geometry = mergeGeometries(meshes.map((mesh) => mesh.geometry.clone().applyMatrix4(mesh.matrixWorld)));
    for (const list of Map.groupBy(pieces, chunkOf).values()) {
      const mesh = new THREE.InstancedMesh(geometry, material, list.length);
      mesh.instanceMatrix = new THREE.StorageInstancedBufferAttribute(list.length, 16); // One shader for any count.
      list.forEach(({ x, y, z, yaw }, index) =>
        mesh.setMatrixAt(index, matrix.makeRotationY(THREE.MathUtils.degToRad(yaw)).setPosition(x, y, z)));
      group.add(Object.assign(mesh, shadowed, { frustumCulled: chunked, matrixAutoUpdate: false }));
    }
  }
  group.matrixAutoUpdate = false;
  scene.add(group);
}

// Binds what hangs on a bone, such as the helmet, to that bone, so that a knight is one draw and one skeleton.
function mergeKnight({ scene: root, meshes }) {
  const { skeleton, material } = meshes.find((mesh) => mesh.isSkinnedMesh);
  const geometries = meshes.filter((mesh) => !plan.hidden.includes(mesh.name)).map((mesh) => {
    const geometry = mesh.geometry.clone(), { count } = geometry.attributes.position;
    if (mesh.isSkinnedMesh) return geometry;
    const bone = skeleton.bones.indexOf(mesh.parent);
    const repeated = (Type, row) => new THREE.BufferAttribute(Type.from({ length: 4 * count }, (_, i) => row[i % 4]), 4);
    return geometry
      .applyMatrix4(skeleton.boneInverses[bone].clone().invert().multiply(mesh.matrix))
      .setAttribute('skinIndex', repeated(Uint8Array, [bone, 0, 0, 0]))
      .setAttribute('skinWeight', repeated(Float32Array, [1, 0, 0, 0]));
  });
  for (const mesh of meshes) mesh.removeFromParent();
  const body = Object.assign(new THREE.SkinnedMesh(mergeGeometries(geometries), material), shadowed);
  body.bind(skeleton, new THREE.Matrix4());
  body.boundingSphere = new THREE.Sphere(new THREE.Vector3(0, 1, 0), 2.5);
  return root.add(body);
}

async function addKnights() {
  const model = await load('Knight.glb'), original = mergeKnight(model), mixer = new THREE.AnimationMixer(scene);
  const knights = plan.knights.map((knight) => {
    const root = clone(original);
    mixer.clipAction(THREE.AnimationClip.findByName(model.animations, knight.clip), root).play().time = knight.phase;
    scene.add(root);
    return { ...knight, root };
  });
  return (time) => {
    mixer.update(time - mixer.time);
    for (const { root, x, z, angle } of knights) {
      const turn = angle + plan.pace * time;
      root.position.set(x + plan.orbit * Math.sin(turn), plan.floor, z + plan.orbit * Math.cos(turn));
      root.rotation.y = turn + Math.PI / 2;
    }
  };
}

await addScenery();
const moveKnights = await addKnights();
scene.matrixAutoUpdate = false;
const target = new THREE.Vector3(...plan.target);
renderer.setAnimationLoop(() => {
  const time = window.sceneTime;
  camera.position.set(...plan.eye).x += Math.sin(time);
  camera.lookAt(target);
  fitShadows();
  moveKnights(time);
  renderer.render(scene, camera);
});
window.sceneReady = true;
