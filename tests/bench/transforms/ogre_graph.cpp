#include <OgreDefaultHardwareBufferManager.h>
#include <OgreLogManager.h>
#include <OgreRoot.h>
#include <OgreSceneManager.h>
#include <OgreSceneNode.h>
// Without these definitions, clang-tidy takes OGRE's declarations for misplaced ones of our own types.
#include <OgreParticle.h>
#include <OgrePose.h>

#include "tests/bench/harness/harness.hpp"
#include "tests/bench/transforms/graph.hpp"

namespace diorama::bench {
namespace {

struct SilentLog : Ogre::LogManager {
    SilentLog() { createLog("", true, false, true); }
};

/// OGRE at its best: nodes are held by pointer, so nothing is looked up by name, and nothing is rendered.
class OgreGraph final : public Graph {
public:
    double edit(std::span<const Edit> edits) override {
        std::vector<std::string> names;
        for (const Edit& edit : edits) {
            names.push_back(name_of(edit.node));
            nodes_.resize(std::max<std::size_t>(nodes_.size(), edit.node + 1));
        }
        return cpu_seconds([&] {
            for (std::size_t index = 0; index < edits.size(); ++index) perform(edits[index], names[index]);
        });
    }

    double set_poses(std::span<const Number> nodes, std::span<const Pose> poses) override {
        return cpu_seconds([&] {
            for (std::size_t row = 0; row < nodes.size(); ++row) {
                const auto& [position, orientation, scale] = poses[row];
                Ogre::SceneNode& node = *nodes_[nodes[row]];
                node.setPosition(position.x, position.y, position.z);
                node.setOrientation(orientation.w, orientation.x, orientation.y, orientation.z);
                node.setScale(scale.x, scale.y, scale.z);
            }
        });
    }

    double propagate(std::span<const Number> stale) override {
        return cpu_seconds([&] {
            nodes_[0]->_update(true, false);
            // OGRE builds a matrix only when it is first asked for.
            for (const Number node : stale) nodes_[node]->_getFullTransform();
        });
    }

    Mat4 world(Number node) override {
        const Ogre::Affine3& rows = nodes_[node]->_getFullTransform();
        Mat4 matrix{1};
        for (int row = 0; row < 3; ++row) {
            for (int column = 0; column < 4; ++column) matrix[column][row] = rows[row][column];
        }
        return matrix;
    }

private:
    void perform(const Edit& edit, const std::string& name) {
        Ogre::SceneNode*& node = nodes_[edit.node];
        if (edit.kind == Edit::Kind::create) {
            node = nodes_[edit.parent]->createChildSceneNode(name);
        } else if (edit.kind == Edit::Kind::reparent) {
            node->getParent()->removeChild(node);
            nodes_[edit.parent]->addChild(node);
        } else {
            manager_->destroySceneNode(node);
        }
    }

    SilentLog log_;
    Ogre::DefaultHardwareBufferManager buffers_;
    Ogre::Root root_{"", "", ""};
    Ogre::SceneManager* manager_ = root_.createSceneManager();
    std::vector<Ogre::SceneNode*> nodes_{manager_->getRootSceneNode()};
};

}  // namespace

std::unique_ptr<Graph> make_ogre_graph() { return std::make_unique<OgreGraph>(); }

}  // namespace diorama::bench
